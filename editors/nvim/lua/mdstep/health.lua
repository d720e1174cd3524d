-- `:checkhealth mdstep`.
local client = require('mdstep.client')
local config = require('mdstep.config')

local M = {}

local TIMEOUT_MS = 15000
local INSTALL = "Run `cargo install --path .` in mdstep's repository, or set vim.g.mdstep.path."

---@param command string[]
---@return vim.SystemCompleted
local function run(command)
  local started, process = pcall(vim.system, command, { text = true })
  return started and process:wait(TIMEOUT_MS)
    or { code = 1, signal = 0, stdout = '', stderr = tostring(process) }
end

local function check_options()
  local _, problems = config.get()
  for _, problem in ipairs(problems) do
    vim.health.error(problem)
  end
  if #problems == 0 then
    vim.health.ok('The options are valid.')
  end
end

---@return string? binary if it works
local function check_binary()
  local binary, missing = config.binary()
  if not binary then
    return vim.health.error(missing --[[@as string]], INSTALL)
  end
  local version = vim.trim(run({ binary, '--version' }).stdout or '')
  if not vim.startswith(version, 'mdstep ') then
    return vim.health.error(binary .. ' is not a working mdstep.', INSTALL)
  end
  vim.health.ok(('%s at %s'):format(version, binary))
  return binary
end

local function check_server()
  local server = client.running()
  if not server then
    vim.health.info('The server is not running. It starts with the first Markdown file.')
  elseif client.protocol_of(server) == client.PROTOCOL_VERSION then
    vim.health.ok("The server is running and speaks the plugin's protocol.")
  else
    vim.health.error(
      ('The plugin speaks protocol %d, and the server %s.'):format(
        client.PROTOCOL_VERSION,
        client.protocol_of(server) or 'none'
      ),
      'Install the binary and the plugin from the same release.'
    )
  end
  vim.health.info("The server's errors are in " .. vim.lsp.log.get_filename())
end

function M.check()
  vim.health.start('mdstep')
  check_options()
  local binary = check_binary()
  check_server()
  if binary then
    vim.health.start('mdstep doctor')
    local doctor = run({ binary, 'doctor' })
    vim.health.info(vim.trim((doctor.stdout or '') .. (doctor.stderr or '')))
  end
end

return M
