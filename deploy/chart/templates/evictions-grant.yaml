{{- $rules := .Files.Get "files/grants.yaml" | fromYaml -}}
{{ include "zk-autopilot.grant" (dict "root" . "grant" "evictions" "rules" $rules.evictions) }}
