-- The options in `vim.g.mdstep`: their defaults and their validation.
local M = {}

---@class mdstep.Config
---@field path? string the binary
---@field split? 'right'|'left'|'above'|'below' where the output document opens
---@field signs? boolean each step's state in the gutter
---@field labels? boolean each step's state and risk after its fence
---@field settings? table<string, string|number|boolean|string[]> mdstep's own, by variable name

local DEFAULTS = { path = 'mdstep', split = 'right', signs = true, labels = true, settings = {} }
local SPLITS = { 'right', 'left', 'above', 'below' }

---@param name any
---@param value any
---@return string?
local function problem_with(name, value)
  if DEFAULTS[name] == nil then
    return ('vim.g.mdstep.%s is not an option; see :help mdstep-options.'):format(name)
  elseif type(value) ~= type(DEFAULTS[name]) then
    return ('vim.g.mdstep.%s must be a %s.'):format(name, type(DEFAULTS[name]))
  elseif name == 'split' and not vim.list_contains(SPLITS, value) then
    return ('vim.g.mdstep.split must be one of %s.'):format(table.concat(SPLITS, ', '))
  end
end

---@return mdstep.Config options with the default in place of each bad value
---@return string[] problems
function M.get()
  local options, problems = vim.deepcopy(DEFAULTS), {}
  local given = vim.g.mdstep or {}
  if type(given) ~= 'table' then
    return options, { 'vim.g.mdstep must be a table.' }
  end
  for name, value in pairs(given) do
    local problem = problem_with(name, value)
    if problem then
      table.insert(problems, problem)
    else
      options[name] = value
    end
  end
  return options, problems
end

---@return string? path
---@return string? problem what to do when there is none
function M.binary()
  local wanted = vim.fs.normalize(M.get().path)
  local path = vim.fn.exepath(wanted)
  if path ~= '' then
    return path
  end
  return nil, ('"%s" was not found. Install it or set vim.g.mdstep.path.'):format(wanted)
end

return M
