-- Drives Helix, with only a languages.toml entry: HELIX=PATH/TO/hx nvim --clean -l editors/tests/helix.lua
local HERE = vim.fs.dirname(vim.fs.abspath(arg[0]))
local Screen = dofile(HERE .. '/screen.lua')
local runbook = Screen.runbook

---@param screen Screen
---@param text string
local function open(screen, text)
  screen:write('work/setup.md', text)
  local entry = vim.fn.readfile(HERE .. '/../helix/languages.toml')
  screen:write('home/.config/helix/languages.toml', table.concat(entry, '\n'))
  screen:start({ assert(vim.env.HELIX, 'Set HELIX to the hx binary.'), 'setup.md:6' })
  screen:see('# Runbook')
end

---Opens the code actions, as often as it takes for the server to offer this one, and picks it.
---@param screen Screen
---@param title string
local function act(screen, title)
  screen:wait('the action ' .. title, function()
    screen:press('Space', 'a')
    local offered = vim.wait(3000, function()
      return screen:shows(' ' .. title)
    end, 100)
    if not offered then
      screen:press('Escape')
      vim.wait(200) -- Or Escape and Space would read as one key.
    end
    return offered
  end)
  screen:see(title)
  screen:press('Enter')
end

Screen.run({
  {
    'audits as you type',
    function(screen)
      open(screen, runbook({ 'Tidy', 'echo hello' }))
      screen:press('o', 'mkfs.ext4 /dev/sdzz9', 'Escape')
      screen:see('● 1')
    end,
  },
  {
    'runs, approves and reads the output through code actions',
    function(screen)
      open(screen, runbook({ 'Write', 'touch made; echo answer-$((6 * 7))' }))
      act(screen, 'Run step 1')
      screen:see('Run 1. Write? Its risk is medium.')
      assert(not screen:exists('work/made'))
      act(screen, 'Approve and run')
      screen:see('answer-42')
      assert(screen:exists('work/made'))
    end,
  },
})
