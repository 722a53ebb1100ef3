apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zookeeperensembles.zk-autopilot.dev
spec:
  group: zk-autopilot.dev
  names:
    kind: ZookeeperEnsemble
    plural: zookeeperensembles
    shortNames:
    - zke
    singular: zookeeperensemble
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.quorum
      name: Quorum
      type: string
    - jsonPath: .status.voters
      name: Voters
      type: integer
    - jsonPath: .status.healthyVoters
      name: Healthy
      type: integer
    - jsonPath: .status.failureTolerance
      name: Tolerance
      type: integer
    - jsonPath: .status.leader
      name: Leader
      type: string
    - jsonPath: .status.waiting.reason
      name: Waiting
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.holder
      name: Holder
      priority: 1
      type: string
    - jsonPath: .status.waiting.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A ZooKeeper ensemble that zk-autopilot observes and, in Repair mode, repairs.
        properties:
          spec:
            properties:
              admin:
                description: Ask the members' AdminServers for whatever the whitelist refuses.
                nullable: true
                properties:
                  only:
                    default: false
                    description: Ask it everything, and send no four-letter words.
                    type: boolean
                  path:
                    description: The servers' admin.commandURL, if it is not /commands.
                    maxLength: 253
                    nullable: true
                    type: string
                  port:
                    description: Usually 8080.
                    format: int32
                    maximum: 65535.0
                    minimum: 1.0
                    type: integer
                    x-kubernetes-validations:
                    - message: that is a quorum or election port
                      rule: self != 2888 && self != 3888
                  tls:
                    default: false
                    description: Use HTTPS, with the settings of spec.tls.
                    type: boolean
                required:
                - port
                type: object
              canary:
                description: >-
                  Also prove that a write commits through each member, at most every 10s and in
                  any mode. It changes no znode.
                type: boolean
              digest:
                description: Digest credentials for sessions.
                nullable: true
                properties:
                  secretName:
                    description: >-
                      A Secret with username and password. It must have the label
                      zk-autopilot.dev/credentials=true.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: write the name of a Secret in this namespace
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                required:
                - secretName
                type: object
              disruptionGuard:
                description: >-
                  What becomes of an eviction or a rollout that would take the quorum, in any
                  mode. Unset, it is Disabled. The webhook must be installed.
                enum:
                - Disabled
                - Warn
                - Deny
                - null
                nullable: true
                type: string
              members:
                description: >-
                  The members, each host[:port]. Each host must match the controller's
                  --allow-members.
                items:
                  maxLength: 4096
                  minLength: 1
                  type: string
                maxItems: 128
                minItems: 1
                nullable: true
                type: array
                x-kubernetes-validations:
                - message: write each member as host or host:port, not as a URL
                  rule: self.all(member, !member.contains('://'))
              membersAreVoters:
                description: >-
                  Take the members, less any observers, for all the voters where nothing shows
                  who votes.
                type: boolean
              mode:
                default: Observe
                description: Whether the autopilot may change the ensemble.
                enum:
                - Observe
                - OnAlert
                - Repair
                type: string
              observers:
                description: "Members that should not vote: pod names or ordinals with statefulSet, addresses with members."
                items:
                  maxLength: 4096
                  minLength: 1
                  type: string
                maxItems: 128
                type: array
              policy:
                default:
                  cooldown: 10s
                  deadAfter: 10m
                  minVoters: 3
                  removeAfter: never
                  stableFor: 10s
                description: How patient the autopilot is, and how far it goes.
                properties:
                  cooldown:
                    default: 10s
                    description: The least time between one change of the config and the next step.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a whole number and a unit, such as 500ms, 10s, 5m or 24h
                      rule: self.matches('^([0-9]{1,6}(ms|s|m|h))+$')
                  deadAfter:
                    default: 10m
                    description: How long a member must be out of the quorum to be dead.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a whole number and a unit, such as 500ms, 10s, 5m or 24h
                      rule: self.matches('^([0-9]{1,6}(ms|s|m|h))+$')
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                  hungAfter:
                    description: >-
                      How long a member must hang before repairs.hung restarts it. Unset, it is the
                      lesser of 30s and deadAfter.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: write a whole number and a unit, such as 500ms, 10s, 5m or 24h
                      rule: self.matches('^([0-9]{1,6}(ms|s|m|h))+$')
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                  minVoters:
                    default: 3
                    description: >-
                      No demotion or removal leaves fewer voters, unless the StatefulSet or retire
                      declares fewer.
                    format: int32
                    maximum: 128.0
                    minimum: 1.0
                    type: integer
                  removeAfter:
                    default: never
                    description: >-
                      How long a wanted voter must be out of the quorum to be removed from the
                      config, or never.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write never, or a whole number and a unit, such as 30m or 24h
                      rule: self == 'never' || self.matches('^([0-9]{1,6}(ms|s|m|h))+$')
                  stableFor:
                    default: 10s
                    description: >-
                      How long a member must be in sync before it gets a vote, and a pod gone before
                      it is removed.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a whole number and a unit, such as 500ms, 10s, 5m or 24h
                      rule: self.matches('^([0-9]{1,6}(ms|s|m|h))+$')
                type: object
                x-kubernetes-validations:
                - message: removeAfter must be at least deadAfter
                  rule: "!self.removeAfter.matches('^([0-9]{1,6}(ms|s|m|h))+$') || !self.deadAfter.matches('^([0-9]{1,6}(ms|s|m|h))+$') || duration(self.removeAfter) >= duration(self.deadAfter)"
              pravega:
                description: >-
                  The members are the pods of this ZookeeperCluster of pravega's operator, in the
                  resource's own namespace.
                nullable: true
                properties:
                  name:
                    description: The name of the ZookeeperCluster.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: write the name of a ZookeeperCluster in this namespace
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                required:
                - name
                type: object
              probeBy:
                description: "How pods are reached: PodIP unless set, or DNS, which a mesh with strict mTLS may need."
                enum:
                - PodIP
                - DNS
                - null
                nullable: true
                type: string
              repairs:
                default:
                  hung: false
                  rebuild: false
                  restart: false
                description: The repairs that touch pods. Each needs a grant in the resource's namespace.
                properties:
                  hung:
                    default: false
                    description: "Evict a member that has hung for hungAfter: one that is stalled or frozen, or keeps an election from ending."
                    type: boolean
                  rebuild:
                    default: false
                    description: >-
                      Give new volumes, without approval, to a member that cannot start on its own
                      while a quorum commits without it. The old ones are kept.
                    type: boolean
                  restart:
                    default: false
                    description: >-
                      Evict a member that has run for deadAfter without joining a quorum that is
                      serving.
                    type: boolean
                type: object
              retire:
                description: >-
                  Members to take the vote from now, and to remove once they have stopped. Named
                  as observers are. A pod's retirement is spent once it has been scaled away.
                items:
                  maxLength: 4096
                  minLength: 1
                  type: string
                maxItems: 128
                type: array
              sasl:
                description: Credentials for sessions with SASL DIGEST-MD5.
                nullable: true
                properties:
                  secretName:
                    description: >-
                      A Secret with username and password. It must have the label
                      zk-autopilot.dev/credentials=true.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: write the name of a Secret in this namespace
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                required:
                - secretName
                type: object
              scaleGuard:
                description: >-
                  What becomes of a scale-down below status.minQuorumReplicas. Unset, it is Warn
                  in Observe mode and Deny otherwise.
                enum:
                - Deny
                - Warn
                - Disabled
                - null
                nullable: true
                type: string
              statefulSet:
                description: The members are the pods of this StatefulSet, in the resource's own namespace.
                nullable: true
                properties:
                  clientPort:
                    description: >-
                      The client port, or the name of a container port. Unset, it is the container
                      port named client or zk, or else 2181.
                    nullable: true
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: give a port from 1 to 65535
                      rule: type(self) != int || (self >= 1 && self <= 65535)
                    - message: that is a quorum or election port; give the client port, usually 2181
                      rule: type(self) != int || (self != 2888 && self != 3888)
                  clusterDomain:
                    default: cluster.local
                    description: What follows .svc in the names of pods.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: write a domain such as cluster.local
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                  idOffset:
                    description: >-
                      A server's id less its pod's ordinal. Needed only where the config does not
                      name the pods by their DNS names.
                    format: int32
                    nullable: true
                    type: integer
                  name:
                    description: The name of the StatefulSet.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: write the name of a StatefulSet in this namespace
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                  observersFrom:
                    description: Pods with this ordinal or a higher one should not vote.
                    format: int32
                    minimum: 1.0
                    nullable: true
                    type: integer
                required:
                - name
                type: object
              tls:
                description: Use TLS on the client port.
                nullable: true
                properties:
                  secretName:
                    description: >-
                      A Secret with ca.crt and, for a client certificate, tls.crt and tls.key. It
                      must have the label zk-autopilot.dev/credentials=true.
                    maxLength: 253
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: write the name of a Secret in this namespace
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                  serverName:
                    description: >-
                      The name that the members' certificates must have. Unset, it is each member's
                      own.
                    maxLength: 253
                    nullable: true
                    type: string
                type: object
            type: object
            x-kubernetes-validations:
            - message: give exactly one of statefulSet, pravega and members
              rule: "[has(self.statefulSet), has(self.pravega), has(self.members)].exists_one(it, it)"
            - message: pravega's readiness probe promotes every observer, so there can be none
              rule: "!has(self.pravega) || !has(self.observers) || size(self.observers) == 0"
            - message: give only one of digest and sasl
              rule: "!has(self.digest) || !has(self.sasl)"
          status:
            description: The ensemble as the holder of its Lease last saw it.
            nullable: true
            properties:
              conditions:
                description: >-
                  Quorum, ConfigConsistent, Healthy, Repairable, Reconfigurable, Repairing and
                  Blocked; and Guarded, while disruptionGuard is on.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              configVersion:
                description: The version of the committed config, in hex.
                nullable: true
                type: string
              dueSteps:
                description: >-
                  The steps that Observe mode has recorded and that are still called for. They
                  are not recorded again.
                items:
                  type: string
                type: array
              failureTolerance:
                description: How many more voters may fail, in the worst case.
                format: int32
                type: integer
              findings:
                items:
                  description: Something that is wrong, and what to do about it.
                  properties:
                    advice:
                      type: string
                    kind:
                      type: string
                    message:
                      type: string
                  required:
                  - advice
                  - kind
                  - message
                  type: object
                type: array
              healthyVoters:
                description: Voters that are in sync with the leader.
                format: int32
                type: integer
              heldRollout:
                description: >-
                  The pod that its StatefulSet wants to delete, and why the guard has refused
                  that.
                nullable: true
                properties:
                  message:
                    type: string
                  pod:
                    type: string
                  uid:
                    type: string
                required:
                - message
                - pod
                - uid
                type: object
              historyId:
                description: >-
                  The history id in /zk-autopilot. If that goes or changes, the data is not what
                  it was, and no step is taken.
                nullable: true
                type: string
              holder:
                description: The replica that holds the Lease, and so acts and writes this status.
                type: string
              leader:
                description: "The leader: its pod, or its address."
                nullable: true
                type: string
              members:
                items:
                  description: "One member: declared, or named by the config."
                  properties:
                    address:
                      type: string
                    cause:
                      description: What Kubernetes and DNS know of a member that is down or stranded.
                      nullable: true
                      type: string
                    config:
                      description: The voters and observers of that config.
                      nullable: true
                      type: string
                    configVersion:
                      description: The version of the config that it holds.
                      nullable: true
                      type: string
                    distrusted:
                      description: Whether it serves, and is stalled, lags or holds other data.
                      type: boolean
                    id:
                      description: Its server id, where that is known.
                      format: int64
                      nullable: true
                      type: integer
                    node:
                      description: The node of its pod.
                      nullable: true
                      type: string
                    role:
                      description: What it says that it is.
                      nullable: true
                      type: string
                    state:
                      description: >-
                        serving, not serving, down, second ensemble, deposed, unclear, not probed or
                        same server.
                      type: string
                    version:
                      description: Its ZooKeeper version.
                      nullable: true
                      type: string
                    voteUnknown:
                      description: Whether nothing shows if it votes, as when conf is not in the whitelist.
                      type: boolean
                    voting:
                      description: Whether it is known to have a vote in the committed config.
                      type: boolean
                    wanted:
                      description: Whether it is declared, and not retired.
                      type: boolean
                  required:
                  - address
                  - state
                  - voting
                  - wanted
                  type: object
                type: array
              minQuorumReplicas:
                description: >-
                  The fewest replicas whose healthy voters are a quorum, or the present number
                  while there is no quorum. Only for pods.
                format: int32
                nullable: true
                type: integer
              mode:
                description: Whether the autopilot may change the ensemble.
                enum:
                - Observe
                - OnAlert
                - Repair
                nullable: true
                type: string
              nextStep:
                description: The step that is due, or that will fall due if nothing changes.
                nullable: true
                properties:
                  member:
                    type: string
                  message:
                    type: string
                  step:
                    type: string
                required:
                - member
                - message
                - step
                type: object
              observedGeneration:
                description: The generation of the spec that this status follows from.
                format: int64
                nullable: true
                type: integer
              outageRestarts:
                description: >-
                  The pods that were restarted since a write last committed. No member gets more
                  than two such restarts.
                items:
                  description: >-
                    A restart that was begun without a quorum. It counts once its pod or process
                    has gone.
                  properties:
                    member:
                      type: string
                    uid:
                      description: The UID of the pod or process.
                      type: string
                  required:
                  - member
                  - uid
                  type: object
                type: array
              proposal:
                description: >-
                  A rebuild of one member on new volumes, or with the cause hung its restart. It
                  is done only if the annotation zk-autopilot.dev/approve holds its id.
                nullable: true
                properties:
                  cause:
                    description: second_ensemble, data_divergent, damaged_data, stranded, crash_loop or hung.
                    type: string
                  claims:
                    description: The claims that would be replaced. Their volumes are retained.
                    items:
                      type: string
                    type: array
                  evidence:
                    description: Each member as it was last seen serving, when the proposal was made.
                    items:
                      description: >-
                        What one member held when it last served. One that was never seen to serve has
                        only its name here.
                      properties:
                        configVersion:
                          nullable: true
                          type: string
                        member:
                          type: string
                        role:
                          nullable: true
                          type: string
                        seen:
                          description: When, in RFC 3339.
                          nullable: true
                          type: string
                        voters:
                          description: The voters of the config that it held.
                          items:
                            format: int64
                            type: integer
                          type: array
                        znodes:
                          format: int64
                          nullable: true
                          type: integer
                        zxid:
                          nullable: true
                          type: string
                      required:
                      - member
                      type: object
                    type: array
                  id:
                    description: It changes when the facts do, and is never used again.
                    type: string
                  member:
                    type: string
                  message:
                    type: string
                  pod:
                    type: string
                  setAside:
                    description: Which writes the ensemble would go on without.
                    type: string
                required:
                - cause
                - claims
                - id
                - member
                - message
                - pod
                - setAside
                type: object
              quorum:
                description: held, lost or unknown.
                type: string
              recentSteps:
                description: The latest steps, oldest first.
                items:
                  description: A step that was tried, or that would have been.
                  properties:
                    by:
                      description: The replica that tried it.
                      type: string
                    member:
                      type: string
                    message:
                      type: string
                    outcome:
                      description: >-
                        pending, applied, stale, failed or unknown; or would, for one that fell due in
                        Observe mode.
                      type: string
                    step:
                      type: string
                    time:
                      description: When it began, by ZooKeeper's clock, in RFC 3339.
                      type: string
                  required:
                  - by
                  - member
                  - message
                  - outcome
                  - step
                  - time
                  type: object
                type: array
              recovery:
                description: The way out of a lost quorum, a lost history or a split.
                nullable: true
                properties:
                  commands:
                    description: >-
                      Shell commands, to be run in order. There are none where the members are not
                      pods.
                    items:
                      type: string
                    type: array
                  message:
                    type: string
                required:
                - message
                type: object
              scaleTarget:
                description: The object whose replicas the scale-down guard watches.
                nullable: true
                properties:
                  kind:
                    description: StatefulSet or ZookeeperCluster.
                    type: string
                  name:
                    type: string
                required:
                - kind
                - name
                type: object
              scaleToZeroLosesData:
                description: Whether the data goes with the pods, so that a scale to 0 would lose all of it.
                type: boolean
              spentRetirements:
                description: >-
                  The entries of spec.retire whose pods have been scaled away. They drain nothing
                  until they are removed and added again.
                items:
                  type: string
                type: array
              stopAnswer:
                description: The controller's answer to the last request of zk-autopilot roll.
                nullable: true
                properties:
                  indispensable:
                    description: Whether the quorum needs the member although all are well.
                    type: boolean
                  refusal:
                    description: Why the pod may not stop now. Without it, the stop is on record.
                    nullable: true
                    type: string
                  request:
                    type: string
                required:
                - request
                type: object
              stops:
                description: >-
                  The members that are being stopped, or have been and are not trusted again.
                  Meanwhile no trusted voter is stopped.
                items:
                  description: >-
                    A member that is being stopped, or has been and is not trusted again. Meanwhile
                    no trusted voter is stopped.
                  properties:
                    by:
                      description: Who or what stops it.
                      type: string
                    member:
                      type: string
                    seconds:
                      description: >-
                        For how long from then the stop may still begin. After that the record lapses
                        if it was not used.
                      format: int64
                      type: integer
                    time:
                      type: string
                    uid:
                      description: The UID of its pod at the time.
                      nullable: true
                      type: string
                  required:
                  - by
                  - member
                  - seconds
                  - time
                  type: object
                type: array
              timeline:
                description: >-
                  What has happened to the ensemble, in a format of its own. `zk-autopilot
                  history` prints it.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              unfitVolumes:
                description: >-
                  Only under pravega's operator, whose start script does not register a used
                  volume again.
                items:
                  description: A retained claim on which its member may not start again.
                  properties:
                    claim:
                      type: string
                    message:
                      type: string
                    ordinal:
                      format: int64
                      type: integer
                  required:
                  - claim
                  - message
                  - ordinal
                  type: object
                type: array
              voterPods:
                description: The pods that had a vote when there last was a quorum.
                items:
                  type: string
                type: array
              voters:
                description: Voters in the committed config.
                format: int32
                type: integer
              waiting:
                description: Why no step is being taken.
                nullable: true
                properties:
                  message:
                    type: string
                  reason:
                    type: string
                required:
                - message
                - reason
                type: object
            required:
            - failureTolerance
            - healthyVoters
            - holder
            - quorum
            - voters
            type: object
        required:
        - spec
        title: ZookeeperEnsemble
        type: object
        x-kubernetes-validations:
        - message: >-
            the name must be at most 200 characters, because those of its Lease and Events
            are made from it
          rule: size(self.metadata.name) <= 200
    served: true
    storage: true
    subresources:
      status: {}
