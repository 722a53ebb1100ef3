# Written from the repairs' grants by `make generate`.
evictions: |-
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
volumes: |-
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [delete]}
volumesCluster: |-
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, patch]}
