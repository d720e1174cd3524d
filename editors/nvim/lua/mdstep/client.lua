-- The one language server that all runbooks share: starting it, talking to it and replacing it.
local attention = require('mdstep.attention')
local changes = require('mdstep.changes')
local config = require('mdstep.config')
local marks = require('mdstep.marks')
local output = require('mdstep.output')
local prompt = require('mdstep.prompt')
local runbooks = require('mdstep.runbooks')
local steps = require('mdstep.steps')
local terminal = require('mdstep.terminal')
local ui = require('mdstep.ui')

local M = {}

M.PROTOCOL_VERSION = 1

local MAX_CRASHES = 4
local CRASH_WINDOW_SECONDS = 180

---@type table<integer, true> Markdown buffers, to attach again after a restart
local buffers = {}
---@type fun(client: vim.lsp.Client)[] work that waits for the server to start
local pending = {}
---@type integer[]
local crash_times = {}
---@type vim.lsp.Client?
local ready = nil
local restart_wanted = false

---Neovim 0.11 decodes a null as nil, and 0.12 as `vim.NIL`, which is true.
---@generic T
---@param value T
---@return T?
local function without_nulls(value)
  if value == vim.NIL then
    return nil
  end
  return type(value) == 'table' and vim.tbl_map(without_nulls, value) or value
end

---@param handle fun(params: any): any
---@return lsp.Handler
local function handler(handle)
  return function(_, params)
    return handle(without_nulls(params))
  end
end

local HANDLERS = vim.tbl_map(handler, {
  ['mdstep/approve'] = prompt.approve,
  ['mdstep/ask'] = prompt.ask,
  ['mdstep/dismiss'] = prompt.dismiss,
  ['mdstep/output'] = output.update,
  ['mdstep/rehearsed'] = changes.update,
  ['mdstep/showOutput'] = output.show,
  ['mdstep/terminalOutput'] = terminal.write,
  ['mdstep/state'] = function(state)
    marks.draw(state)
    steps.follow(state, runbooks.get(state.uri))
    terminal.offer(state, runbooks.get(state.uri))
    runbooks.update(state)
  end,
  ['window/showMessage'] = function(params)
    local show = params.type <= vim.lsp.protocol.MessageType.Warning and ui.warn or ui.info
    show((params.message:gsub('^mdstep: ', '')))
  end,
})

---@return table
local function server_options()
  return { settings = vim.tbl_extend('force', vim.empty_dict(), config.get().settings) }
end

---@param client vim.lsp.Client
---@return integer?
function M.protocol_of(client)
  return vim.tbl_get(client.server_capabilities, 'experimental', 'mdstep', 'version')
end

---@param client vim.lsp.Client
local function on_init(client)
  if M.protocol_of(client) ~= M.PROTOCOL_VERSION then
    ui.warn('the binary and the plugin do not match. Update both; see :checkhealth mdstep.')
  end
  -- Scheduled so that the buffers are opened on the server first.
  vim.schedule(function()
    ready = client
    local waiting = pending
    pending = {}
    for _, work in ipairs(waiting) do
      work(client)
    end
  end)
end

local function attach_all()
  vim.iter(vim.tbl_keys(buffers)):filter(vim.api.nvim_buf_is_loaded):each(M.attach)
end

---@return boolean
local function keeps_crashing()
  table.insert(crash_times, os.time())
  local earlier = crash_times[#crash_times - MAX_CRASHES]
  return earlier ~= nil and os.time() - earlier < CRASH_WINDOW_SECONDS
end

---@param code integer
---@param signal integer
local function on_exit(code, signal)
  if vim.v.exiting ~= vim.NIL then
    return
  end
  local had_started = ready ~= nil
  ready, pending = nil, {}
  prompt.dismiss_all()
  terminal.close_all()
  marks.clear()
  runbooks.forget()
  output.orphan('The server stopped. Runs go on in their sessions.')
  if restart_wanted then
    restart_wanted = false
    attach_all()
  elseif not had_started then
    ui.warn('the server did not start. See :checkhealth mdstep.')
  elseif code == 0 and signal == 0 then
    ui.info('the server stopped. Runs go on in their sessions.')
  elseif keeps_crashing() then
    ui.warn('the server keeps crashing. See :checkhealth mdstep, then :Mdstep restart.')
  else
    ui.warn('the server crashed and was restarted. Runs and shells were not affected.')
    attach_all()
  end
end

---@param binary string
---@return integer? client_id of the running server, or a new one
local function start(binary)
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.experimental = { mdstep = { version = M.PROTOCOL_VERSION } }
  return vim.lsp.start({
    name = 'mdstep',
    cmd = { binary, 'lsp' },
    capabilities = capabilities,
    init_options = server_options(),
    handlers = HANDLERS,
    on_init = on_init,
    -- Twice, to come after Neovim's own message about the exit.
    on_exit = vim.schedule_wrap(vim.schedule_wrap(on_exit)),
  }, {
    attach = false,
    reuse_client = function(client)
      return client.handlers['mdstep/approve'] ~= nil and not client:is_stopped()
    end,
  })
end

---@param buffer integer
---@return boolean
local function has_fence(buffer)
  return vim.iter(vim.api.nvim_buf_get_lines(buffer, 0, -1, false)):any(function(line)
    return line:find('```', 1, true) or line:find('~~~', 1, true)
  end)
end

---@param buffer integer
function M.attach(buffer)
  if vim.api.nvim_buf_get_name(buffer) == '' then
    return
  end
  buffers[buffer] = true
  local problems = select(2, config.get())
  local binary, missing = config.binary()
  local id = binary and start(binary)
  if id then
    vim.lsp.buf_attach_client(buffer, id)
  elseif has_fence(buffer) then
    table.insert(problems, missing)
  end
  for _, problem in ipairs(problems) do
    vim.notify_once('mdstep: ' .. problem, vim.log.levels.WARN)
  end
end

---@param buffer integer
---@return boolean
function M.serves(buffer)
  return buffers[buffer] == true
end

---@return vim.lsp.Client?
function M.running()
  return ready
end

---Calls `work` once the server is ready, and starts it if need be.
---@param work fun(client: vim.lsp.Client)
function M.when_ready(work)
  if ready then
    return work(ready)
  end
  local binary, missing = config.binary()
  if not binary then
    return ui.warn(missing --[[@as string]])
  end
  table.insert(pending, work)
  start(binary)
  attach_all()
end

---@param uri string? the runbook that it is about
---@param method string
---@param params table
---@param on_result? fun(result: any)
function M.request(uri, method, params, on_result)
  attention.invite()
  M.when_ready(function(client)
    client:request(method, params, function(err, result)
      if err then
        ui.warn(err.message)
      elseif on_result then
        on_result(without_nulls(result))
      end
    end, runbooks.buffer_of(uri)) -- Naming the buffer sends its unsent edits first.
  end)
end

---@type mdstep.Notify
function M.notify(method, params)
  if ready then
    ready:notify(method, params)
  end
end

function M.reconfigure()
  attach_all()
  if not vim.tbl_isempty(buffers) and config.binary() then
    M.when_ready(function()
      M.notify('workspace/didChangeConfiguration', { settings = { mdstep = server_options() } })
    end)
  end
end

---A buffer that gets another name takes its session along.
---@param old string
---@param new string
function M.renamed(old, new)
  M.notify('workspace/didRenameFiles', { files = { { oldUri = old, newUri = new } } })
end

function M.restart()
  crash_times = {}
  if ready then
    restart_wanted = true
    ready:stop()
  else
    M.when_ready(function() end)
  end
end

return M
