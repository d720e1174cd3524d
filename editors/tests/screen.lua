-- A terminal editor on a private tmux server, driven by keys and read from the real screen.
local TIMEOUT_MS = tonumber(vim.env.TIMEOUT_MS or 60000)

---@class Screen
---@field folder string
local Screen = {}
Screen.__index = Screen

---@param description string
---@param condition fun(): any
function Screen:wait(description, condition)
  if not vim.wait(TIMEOUT_MS, condition, 100) then
    error('gave up waiting for ' .. description)
  end
end

function Screen:tmux(...)
  local command = { 'tmux', '-u', '-f', '/dev/null', '-S', self.folder .. '/tmux', ... }
  return vim.system(command, { text = true }):wait().stdout
end

---@param path string
---@param text string
function Screen:write(path, text)
  vim.fn.mkdir(vim.fs.dirname(self.folder .. '/' .. path), 'p')
  vim.fn.writefile(vim.split(text, '\n'), self.folder .. '/' .. path, 'b')
end

---@param path string
function Screen:read(path)
  return table.concat(vim.fn.readfile(self.folder .. '/' .. path), '\n')
end

---@param path string
function Screen:exists(path)
  return vim.uv.fs_stat(self.folder .. '/' .. path) ~= nil
end

---A folder with its own home, and an `mdstep` that notes its process id.
---@return Screen
function Screen.new()
  local self = setmetatable({ folder = vim.fn.tempname() }, Screen)
  local binary = assert(vim.env.MDSTEP_BIN, 'Set MDSTEP_BIN to the mdstep binary.')
  local script = '#!/bin/sh\n[ "$1" != lsp ] || echo $$ > "%s/pid"\nexec "%s" "$@"\n'
  self:write('bin/mdstep', script:format(self.folder, binary))
  vim.uv.fs_chmod(self.folder .. '/bin/mdstep', tonumber('755', 8))
  vim.fn.mkdir(self.folder .. '/home')
  return self
end

---@param command string[] which may start with more variables
---@return string[]
function Screen:isolated(command)
  local path = ('PATH=%s/bin:/usr/local/bin:/usr/bin:/bin'):format(self.folder)
  local home = ('HOME=%s/home'):format(self.folder)
  return vim.list_extend({ 'env', '-i', path, home, 'LANG=C.UTF-8', 'TERM=xterm-256color' }, command)
end

---@param command string[]
function Screen:start(command)
  self:tmux(
    'new-session',
    '-d',
    '-x',
    '170',
    '-y',
    '45',
    '-c',
    self.folder .. '/work',
    unpack(self:isolated(command))
  )
end

function Screen:stop()
  self:tmux('kill-server')
  vim.system(self:isolated({ 'mdstep', 'sessions', 'stop', '--all' })):wait()
end

function Screen:text()
  return self:tmux('capture-pane', '-p')
end

---@param text string
function Screen:shows(text)
  return self:text():find(text, 1, true) ~= nil
end

---Waits until the screen shows each text. With SHOTS set to a folder, keeps the screen there.
function Screen:see(...)
  for _, text in ipairs({ ... }) do
    self:wait(('%q'):format(text), function()
      return self:shows(text)
    end)
  end
  if vim.env.SHOTS then
    local name = (...):gsub('%W', '-')
    vim.fn.writefile(vim.split(self:text(), '\n'), ('%s/%s.txt'):format(vim.env.SHOTS, name))
  end
end

---@param text string
function Screen:lose(text)
  self:wait(('%q to go'):format(text), function()
    return not self:shows(text)
  end)
end

---Keys by their tmux names.
function Screen:press(...)
  self:tmux('send-keys', ...)
end

---Types the text and Enter.
---@param text string
function Screen:enter(text)
  self:tmux('send-keys', '-l', text)
  self:press('Enter')
end

---A runbook with a step for each name and script.
---@param ... [string, string]
function Screen.runbook(...)
  return vim.iter({ ... }):fold('# Runbook\n', function(text, step)
    return ('%s\n## %s\n\n```sh\n%s\n```\n'):format(text, step[1], step[2])
  end)
end

---Runs the tests whose names hold ONLY, each in a new folder, and exits with their result.
---@param tests [string, fun(screen: Screen)][]
function Screen.run(tests)
  local failures = 0
  for _, test in ipairs(tests) do
    if test[1]:find(vim.env.ONLY or '', 1, true) then
      local screen = Screen.new()
      local passed, problem = xpcall(test[2], debug.traceback, screen)
      local report = passed and '' or ('%s\n%s'):format(problem, screen:text())
      screen:stop()
      io.write(passed and 'ok     ' or 'FAILED ', test[1], '\n', report)
      io.flush()
      failures = failures + (passed and 0 or 1)
    end
  end
  vim.cmd.cquit({ count = math.min(failures, 1) })
end

return Screen
