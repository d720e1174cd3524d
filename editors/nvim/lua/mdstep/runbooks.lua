-- What the server last said about each runbook, and which buffer belongs to which.
local M = {}

local WAITING = { input = 'waiting for input', secret = 'waiting for a password' }

---@type table<string, mdstep.State>
local states = {}
---@type table<string, fun()>
local deferred = {}

---The runbook that ran last, for commands given from another buffer.
---@type string?
M.latest = nil

---@param buffer integer a runbook, or its output or terminal
---@return string uri
function M.uri_of(buffer)
  return vim.b[buffer].mdstep_runbook or vim.uri_from_bufnr(buffer)
end

---@param uri string?
---@return integer? buffer
function M.buffer_of(uri)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return vim.api.nvim_buf_is_loaded(buffer) and vim.uri_from_bufnr(buffer) == uri
  end)
end

---@param uri string?
---@return mdstep.State?
function M.get(uri)
  return states[uri]
end

---@return mdstep.State[]
function M.busy()
  return vim.tbl_filter(function(state)
    return state.busy
  end, vim.tbl_values(states))
end

---@param uri string?
---@return mdstep.Step[]
function M.steps(uri)
  return states[uri] and states[uri].steps or {}
end

---Calls `work` at once, or when the first state arrives if the runbook was only just opened.
---@param uri string
---@param work fun()
function M.when_known(uri, work)
  if states[uri] then
    return work()
  end
  deferred[uri] = work
end

---@param state mdstep.State
---@return string?
function M.waiting(state)
  return WAITING[state.waiting]
end

---@param uri string
---@return string
function M.summary(uri)
  local state = states[uri]
  if not state or state.status == '' then
    return ''
  end
  return ('%s · %s'):format(M.waiting(state) or state.status, state.target)
end

---@param state mdstep.State
function M.update(state)
  states[state.uri] = state
  local work = deferred[state.uri]
  deferred[state.uri] = nil
  if work then
    work()
  end
  if state.busy then
    M.latest = state.uri
  end
  vim.cmd.redrawstatus({ bang = true })
  vim.api.nvim_exec_autocmds('User', { pattern = 'MdstepState', data = state, modeline = false })
end

function M.forget()
  states, deferred = {}, {}
  vim.cmd.redrawstatus({ bang = true })
end

return M
