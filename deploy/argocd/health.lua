-- Argo CD's health of a ZookeeperEnsemble. It passes the resource as `obj`.
local status = obj.status
if status == nil or status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the controller to read the resource." }
end

local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end
local function is(name, truth)
  return conditions[name] ~= nil and conditions[name].status == truth
end
local waiting = status.waiting or {}

if is("Quorum", "False") then
  return { status = "Degraded", message = conditions.Quorum.message }
elseif is("Blocked", "True") then
  return { status = "Degraded", message = conditions.Blocked.message }
elseif waiting.reason == "paused" or waiting.reason == "stopped" then
  return { status = "Suspended", message = waiting.message }
elseif is("Repairing", "True") then
  -- A sync wave that lowers the replicas thus waits for the drain.
  return { status = "Progressing", message = conditions.Repairing.message }
elseif is("Healthy", "True") then
  return { status = "Healthy", message = conditions.Healthy.message }
elseif is("Healthy", "False") then
  -- One or two voters tolerate no failure, and a drained member has no vote, because they were asked to.
  local as_wanted = waiting.reason == "nothing_to_do" or waiting.reason == "unwanted_member"
  for _, member in ipairs(status.members or {}) do
    local placed = member.state == "serving" and (member.voting or member.role == "observer")
    as_wanted = as_wanted and (placed or not member.wanted)
  end
  for _, finding in ipairs(status.findings or {}) do
    as_wanted = as_wanted and finding.kind ~= "digest_mismatch" and finding.kind ~= "config_version_ahead"
  end
  local health = as_wanted and "Healthy" or "Degraded"
  return { status = health, message = conditions.Healthy.message }
end
return { status = "Unknown", message = waiting.message or "" }
