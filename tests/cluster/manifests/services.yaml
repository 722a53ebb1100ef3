# The Service through which the scenarios' clients reach every kind of ensemble. pravega's operator makes its own.
apiVersion: v1
kind: Service
metadata: {name: zk-client}
spec:
  selector: {app: zk}
  ports: [{name: client, port: 2181}, {name: other, port: 2182}]
