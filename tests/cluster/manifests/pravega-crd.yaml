# As much of pravega's ZookeeperCluster as the scenarios need. As in the original, there is no scale subresource,
# unknown status fields are pruned, and the conditions have no merge key.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: zookeeperclusters.zookeeper.pravega.io}
spec:
  group: zookeeper.pravega.io
  scope: Namespaced
  names: {kind: ZookeeperCluster, plural: zookeeperclusters, singular: zookeepercluster, shortNames: [zk]}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                replicas: {type: integer, format: int32, minimum: 1}
            status:
              type: object
              properties:
                replicas: {type: integer}
                readyReplicas: {type: integer}
                metaRootCreated: {type: boolean}
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastUpdateTime: {type: string}
                      lastTransitionTime: {type: string}
