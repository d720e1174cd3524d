-- Drives the Neovim that runs this file: nvim --clean -l editors/tests/neovim.lua
local HERE = vim.fs.dirname(vim.fs.abspath(arg[0]))
local PLUGIN = vim.fs.dirname(HERE) .. '/nvim'
local Screen = dofile(HERE .. '/screen.lua')
local serve_model = dofile(HERE .. '/model.lua')
local runbook = Screen.runbook

local APPROVAL = '[y] Run'

---Opens the text as setup.md, with the cursor in the first step.
---@param screen Screen
---@param text string
---@param ... string Ex commands to run first
local function open(screen, text, ...)
  screen:write('work/setup.md', text)
  local command = { vim.v.progpath, '--clean', '--cmd', 'set runtimepath^=' .. PLUGIN }
  for _, early in ipairs({ ... }) do
    vim.list_extend(command, { '--cmd', early })
  end
  screen:start(vim.list_extend(command, { '+6', 'setup.md' }))
  screen:see('setup.md')
end

---Waits for the approval of the named step, and presses a key.
---@param screen Screen
---@param title string
---@param key string
local function choose(screen, title, key)
  screen:see('· ' .. title, '[q] Quit')
  screen:press(key)
end

local tests = {}
local function test(name, body)
  table.insert(tests, { name, body })
end

test('runs a step headless, with the plugin added after start-up', function(screen)
  screen:write('work/setup.md', runbook({ 'Write', 'touch made; echo answer-$((6 * 7))' }))
  local command =
    screen:isolated({ vim.v.progpath, '--clean', '--headless', '-l', HERE .. '/headless.lua', PLUGIN })
  local result = vim.system(command, { cwd = screen.folder .. '/work', text = true }):wait()
  assert(result.code == 0, result.stderr)
end)

test('follows a real guide, step by step in one shell', function(screen)
  open(screen, table.concat(vim.fn.readfile(HERE .. '/guide.md'), '\n'))
  for _, step in ipairs({
    { '1. Make a virtualenv', 'virtualenv: True' },
    { '2. Start the server', '## 2. Start the server' },
    { '3. Query it', '│All systems go' },
    { '4. Stop it', 'Stopped after 1 request', 'yes\r' },
  }) do
    screen:enter(':Mdstep advance')
    choose(screen, step[1], step[3] or 'y')
    screen:see(step[2])
    screen:wait(step[1] .. ' to pass', function()
      return screen:text():find(('step %s · passed'):format(step[1]:sub(1, 1)))
    end)
    screen:lose('Running')
  end
  assert(not screen:exists('work/.venv'))
end)

test('warns as you type, and never runs a blocked step', function(screen)
  open(screen, runbook({ 'Tidy', 'touch marker' }), 'lua vim.diagnostic.config({ virtual_text = true })')
  screen:see('step 1 · medium risk', '▷')
  screen:press('o', 'rm -rf build')
  screen:see('step 1 · high risk')
  screen:press('Escape')
  screen:see('W rm -rf build')
  screen:press('o', 'mkfs.ext4 /dev/sdzz9', 'Escape')
  screen:see('step 1 · blocked', 'E mkfs')
  screen:enter(':Mdstep run')
  screen:see('This cannot run')
  assert(not screen:shows(APPROVAL))
  screen:press('Enter', 'Escape')
  screen:lose('This cannot run')
  assert(not screen:exists('work/marker'))
end)

test('takes each approval choice on one key', function(screen)
  local steps = vim.tbl_map(function(name)
    return { name, 'touch ' .. name }
  end, { 'entered', 'skipped', 'edited', 'finished', 'last' })
  open(screen, runbook(unpack(steps)))
  screen:enter(':Mdstep all')
  screen:see(APPROVAL, '1 │ touch entered', 'medium risk', screen.folder .. '/work', 'Target')
  choose(screen, '1. entered', 'Enter')
  choose(screen, '2. skipped', 's')
  choose(screen, '3. edited', 'e')
  screen:see(':w accepts')
  screen:enter(':s/touch edited/rm -rf gone; touch changed/')
  screen:enter(':wq')
  screen:see('high risk · 3. edited', 'rm -rf gone; touch changed')
  screen:enter('yes')
  choose(screen, '4. finished', 'f')
  screen:see('Save the edit', '[n] No')
  screen:press('n')
  screen:lose(APPROVAL)
  screen:lose('Running')
  assert(vim.deep_equal(vim.fn.readdir(screen.folder .. '/work'), { 'changed', 'entered', 'setup.md' }))

  for _, key in ipairs({ 'q', 'Escape', 'n' }) do
    screen:enter(':/touch skipped/')
    screen:enter(':Mdstep from')
    choose(screen, '2. skipped', key)
    screen:lose(APPROVAL)
    screen:lose('Waiting')
    screen:lose('Running')
  end
  assert(not screen:exists('work/skipped'))
  screen:enter(':Mdstep from')
  choose(screen, '2. skipped', '!')
  screen:wait('the last step', function()
    return screen:exists('work/last')
  end)
end)

for name, program in pairs({ greeter = '.local/bin/greeter', tally = '.tally/tally', stamp = 'bin/stamp' }) do
  test(('follows the route of the README of %s'):format(name), function(screen)
    open(screen, table.concat(vim.fn.readfile(('%s/../../tests/run/guides/%s.md'):format(HERE, name)), '\n'))
    screen:enter(':Mdstep all')
    screen:see('This is the route', 'Off the route', '[s] Start')
    screen:press('s')
    screen:see(APPROVAL)
    screen:press('!')
    screen:wait('the installed program', function()
      return screen:exists('home/' .. program)
    end)
    screen:lose('Running')
    assert(screen:exists('home/' .. program) and not screen:shows('failed'))
  end)
end

test('rehearses a runbook from its beginning, and shows a change as a diff', function(screen)
  screen:write('work/sub/app.conf', 'port = old\n')
  open(
    screen,
    runbook({ 'Enter', 'cd sub; touch entered' }, { 'Edit', 'sed -i s/old/new-$((6 * 7))/ app.conf' })
  )
  screen:enter(':Mdstep run')
  choose(screen, '1. Enter', 'y')
  screen:see('passed')
  screen:enter(':Mdstep rehearse-all')
  screen:see('modified app.conf (step 2)')
  screen:enter(':Mdstep changes')
  screen:lose('modified app.conf')
  screen:see('port = old')
  screen:see('port = new-42')
  screen:press('q')
  screen:see('modified app.conf')
end)

test('does not run a high-risk step on one key, and rehearses it', function(screen)
  screen:write('work/data/file', 'kept')
  open(screen, runbook({ 'Delete', 'rm -rf data' }))
  screen:enter(':Mdstep run')
  choose(screen, '1. Delete', 'Enter')
  screen:enter('yaml')
  screen:press('?')
  screen:see('[r] Rehearse: see which files')
  screen:press('r')
  screen:see('deleted')
  choose(screen, '1. Delete', 'q')
  screen:lose('[q] Quit')
  assert(screen:exists('work/data/file'))
end)

test('shows a long script whole, with control characters as text', function(screen)
  local script = 'touch "\27[2K**bold**"\n' .. ('true\n'):rep(80) .. 'echo the-very-end'
  open(screen, runbook({ 'Long\n' .. ('\nProse.'):rep(60), script }))
  screen:enter(':Mdstep all')
  screen:see('more lines', '1 │ touch', '[2K**bold**')
  screen:press('G')
  screen:see('82 │ echo the-very-end', '[yes] Run')
end)

test('keeps typed text from answering a prompt', function(screen)
  open(screen, runbook({ 'Wait', 'until [ -e go ]; do sleep 0.1; done; touch one' }, { 'Next', 'touch two' }))
  screen:enter(':Mdstep all')
  choose(screen, '1. Wait', 'y')
  screen:lose(APPROVAL)
  screen:press('G', 'o')
  screen:see('-- INSERT --')
  screen:write('work/go', '')
  screen:see('step 1 · passed', 'Waiting')
  screen:press('yes, typing', 'Escape')
  screen:see('· 2. Next', ':Mdstep prompt to answer')
  screen:press('y', 'y', 'p')
  screen:enter(':Mdstep prompt')
  screen:see('Enter: Run')
  choose(screen, '2. Next', 'q')
  screen:wait('the line that was yanked and put', function()
    return screen:text():find('yes, typing.*\n.*yes, typing')
  end)
  assert(not screen:exists('work/two'))
end)

test('answers a password prompt in the terminal, and hides inputs that are secret', function(screen)
  local ask = 'read -rsp "Password: " word; touch asked; echo "length ${#word}"'
  open(screen, runbook({ 'Log in', ask }, { 'Token', 'echo <your-token> > token' }))
  screen:enter(':Mdstep run')
  choose(screen, '1. Log in', 'y')
  screen:see('waiting for a password')
  screen:enter(':Mdstep terminal')
  screen:see('-- TERMINAL --', '\nPassword:')
  screen:enter('hunter2')
  screen:see('length 7', '✓ passed')
  assert(not screen:shows('hunter2'))
  screen:press('C-\\', 'C-n', 'q')
  screen:enter(':Mdstep next')
  screen:enter(':Mdstep run')
  screen:wait('the question', function()
    return screen:text():lower():find('\n[^\n│]*your.token[^\n│]*: *\n$')
  end)
  screen:enter('s3cret-value')
  choose(screen, '2. Token', 'y')
  screen:see('step 2 · passed')
  assert(screen:read('work/token') == 's3cret-value' and not screen:shows('s3cret-value'))
end)

test('interrupts a step, reports a failure and links it both ways', function(screen)
  open(screen, runbook({ 'Slow', 'echo started-$((1 + 1)); sleep 600' }, { 'Fail', 'ls no-such-file' }))
  screen:enter(':Mdstep run')
  screen:see('started-2', '●')
  screen:enter(':Mdstep interrupt')
  screen:see('It was interrupted')
  screen:lose('Running')
  screen:enter(':Mdstep next')
  screen:enter(':Mdstep run')
  screen:see('No such file', '✗ failed with status 2', '✗ ```sh')
  screen:lose('Running')
  screen:press('g', 'g', 'C-w', 'l', '/No such', 'Enter', 'Enter')
  screen:see('11,1')
  screen:enter(':Mdstep previous')
  screen:enter(':Mdstep output')
  screen:press('C-w', 'l', 'Enter')
  screen:see('5,1')
end)

test('follows a flood of output unless the user scrolled up', function(screen)
  open(screen, runbook({ 'Flood', 'seq 200000; until [ -e go ]; do sleep 0.1; done; seq 900000 900200' }))
  screen:enter(':Mdstep run')
  screen:see('│200000')
  screen:press('C-w', 'l', 'g', 'g', 'C-w', 'h')
  screen:see('## 1. Flood')
  screen:write('work/go', '')
  screen:see('step 1 · passed')
  assert(screen:shows('## 1. Flood'))
  screen:press('C-w', 'l', 'G')
  screen:see('│900200')
end)

test('offers the palette and the step picker, and runs a selection', function(screen)
  open(
    screen,
    runbook({ 'One', 'echo é one-$((0 + 1)) left-out' }, { 'Two', 'echo two' }),
    'au BufEnter *.md set ft=markdown.pandoc'
  )
  screen:see('step 2 · low risk')
  screen:press('0', 'v', 'f', ')', 'l')
  screen:enter(':Mdstep run')
  screen:see('echo é one-$((0 + 1))', APPROVAL)
  screen:press('y')
  screen:see('│é one-1')
  assert(not screen:shows('one-1 left-out'))
  screen:enter(':Mdstep steps')
  screen:see('2: ▷ Two (low risk)  $ echo two')
  screen:enter('2')
  screen:see('12,1')
  screen:enter(':Mdstep')
  screen:see('1: Run step 2', '9: More…')
  screen:enter('1')
  screen:see('│two')
end)

test('follows the running step, in a Quarto file with a lone carriage return', function(screen)
  local far = 'Far\n' .. ('\nProse.'):rep(70)
  local text = runbook({ 'Near', 'echo near' }, { far, 'touch far' }):gsub('Runbook', 'Run\rbook')
  open(screen, text, 'au BufRead *.md set ft=quarto')
  screen:see('```sh  step 1')
  screen:press('A', '-$((6 * 7))', 'Escape')
  screen:enter(':Mdstep all')
  screen:see('1 │ echo near-$((6 * 7))')
  choose(screen, '1. Near', 'y')
  choose(screen, '2. Far', 'y')
  screen:see('near-42', 'step 2 · passed')
end)

test('puts the cursor in its open terminal at a password prompt', function(screen)
  open(screen, runbook({ 'Log in', 'touch asked; read -rsp "Password: " word; echo "length ${#word}"' }))
  screen:enter(':Mdstep terminal')
  screen:see('-- TERMINAL --')
  screen:press('C-\\', 'C-n', 'C-w', 'k')
  screen:enter(':Mdstep run')
  choose(screen, '1. Log in', 'y')
  screen:see('\nPassword:', '-- TERMINAL --')
  screen:enter('hunter2')
  screen:see('length 7')
end)

---Opens the text with a model that gives these replies in turn.
---@param screen Screen
---@param text string
---@param replies table[]
---@param more? string Further settings, as Lua.
local function open_with_model(screen, text, replies, more)
  local settings =
    "lua vim.g.mdstep = { settings = { OPENAI_API_KEY = 'test-key', OPENAI_BASE_URL = '%s'%s } }"
  open(screen, text, settings:format(serve_model(replies), more or ''))
end

---@param title string
---@param script string
local function plan_of(title, script)
  return { title = title, steps = { { title = 'Say it', script = script, explanation = 'Greets.' } } }
end

test('plans steps and repairs one with a model', function(screen)
  open_with_model(screen, '# Runbook\n\n\n\n\n## Greet the user\n', {
    plan_of('Greet', 'touch tried; ls greeting'),
    { diagnosis = 'The file is missing.', script = 'echo hello > greeting', refusal = vim.NIL },
  })
  screen:enter(':Mdstep plan')
  screen:see('touch tried; ls greeting', 'step 1')
  screen:enter(':Mdstep all')
  choose(screen, '1. Say it', 'y')
  screen:see('[p] Repair')
  screen:press('p')
  screen:see('The file is missing.', '+echo hello > greeting', APPROVAL)
  screen:press('y')
  screen:see('[y] Yes')
  screen:press('y')
  screen:see('  echo hello > greeting')
  assert(screen:read('work/greeting') == 'hello')
end)

test('explains, asks and refines with a model', function(screen)
  open_with_model(screen, runbook({ 'Hello', 'echo rough' }), {
    { summary = 'It prints one word.', details = {} },
    { command = 'echo asked-$((6 * 7))', explanation = 'Multiplies.' },
    plan_of('Runbook', 'echo polished'),
  })
  screen:enter(':Mdstep explain')
  screen:see('It prints one word.')
  screen:enter(':Mdstep run')
  screen:see('✓ passed')
  screen:enter(':Mdstep ask six times seven')
  choose(screen, 'Multiplies.', 'y')
  screen:see('asked-42')
  screen:enter(':Mdstep refine')
  screen:see('+echo polished', '[y] Yes')
  screen:press('y')
  screen:see('  echo polished')
end)

test('makes a new runbook, and opens it again from the cache', function(screen)
  open_with_model(screen, runbook({ 'Hello', 'echo hello' }), { plan_of('Greet', 'echo planned') })
  screen:enter(':Mdstep new greet the user')
  screen:see('echo planned', 'greet.md')
  screen:enter(':bwipeout')
  screen:lose('echo planned')
  screen:enter(':Mdstep cache')
  screen:see('[g] greet the user')
  screen:press('g')
  screen:see('echo planned')
end)

test('solves the selection in a sandbox, and inserts the answer', function(screen)
  local replies = { { approaches = { 'wc' } } }
  for index = 2, 10 do
    replies[index] = { command = 'wc -l' }
  end
  local text = '# Runbook\n\n\n\n\nCount the lines.\n\n```text\na\nb\n```\n\n```text\n2\n```\n'
  open_with_model(screen, text, replies, ", SANDBOX_TYPE = 'bwrap'")
  screen:enter('V:Mdstep solve')
  screen:see("} <<'INPUT'", 'step 1')
  screen:enter(':Mdstep next')
  screen:enter(':Mdstep run')
  screen:see('✓ passed')
end)

test('keeps the shell when the file is reloaded, closed or renamed', function(screen)
  open(screen, runbook({ 'Count', 'count=$((count + 1)); echo count-$count; touch made' }))
  for count, change in ipairs({ ':edit', ':bdelete | vsplit setup.md', ':saveas moved.md', ':' }) do
    screen:enter(':6')
    screen:enter(':Mdstep run')
    choose(screen, '1. Count', 'y')
    screen:see('count-' .. count, 'Passed in')
    screen:enter(change)
    screen:see('step 1 · passed')
  end
end)

test('says on quitting that the run goes on, which a terminal then finishes', function(screen)
  local wait = 'word=kept; touch began; until [ -e go ]; do sleep 0.1; done'
  screen:write('work/setup.md', runbook({ 'Wait', wait }, { 'Use', 'echo $word-here | tee result' }))
  screen:start({ 'bash', '--norc' })
  screen:enter(('%s --clean --cmd "set rtp^=%s" setup.md'):format(vim.v.progpath, PLUGIN))
  screen:see('step 1')
  screen:enter(':Mdstep all')
  choose(screen, '1. Wait', 'y')
  screen:see('Running 1/2')
  screen:enter(':qa')
  screen:see('the run of setup.md goes on')
  screen:write('work/go', '')
  screen:enter('mdstep attach')
  screen:see('Run it?')
  screen:enter('y')
  screen:see('kept-here')
end)

test('restarts a crashed server, and keeps the shell', function(screen)
  open(screen, runbook({ 'Count', 'count=$((count + 1)); echo count-$count' }))
  screen:enter(':Mdstep run')
  screen:see('count-1', '✓ passed')
  vim.uv.kill(tonumber(screen:read('pid')), 'sigkill')
  screen:see('were not affected')
  screen:press('Escape')
  screen:lose('! The server stopped')
  screen:see('step 1 · passed')
  screen:enter(':Mdstep run')
  screen:see('count-2')
  screen:enter(':Mdstep sessions')
  screen:see('[s] setup.md (Passed')
  screen:press('s')
  screen:see('[s] Stop')
  screen:press('s')
  screen:see('in a shell that has ended')
  screen:enter(':checkhealth mdstep')
  screen:see("speaks the plugin's protocol")
end)

test('exports a run', function(screen)
  open(screen, runbook({ 'Hello', 'echo answer-$((6 * 7))' }))
  screen:enter(':Mdstep run')
  screen:see('✓ passed')
  screen:enter(':Mdstep export')
  screen:see('# Run of', 'setup-run.md')
end)

test('runs in the sandbox that was picked, and says so', function(screen)
  open(screen, runbook({ 'Write', 'touch made' }))
  screen:enter(':Mdstep target')
  screen:see('[4] bubblewrap')
  screen:press('4')
  screen:see('The next run is on')
  screen:enter(':Mdstep run')
  screen:wait('the target in the approval', function()
    return screen:text():find('Target +[^\n]*b%a*wrap')
  end)
  screen:press('y')
  screen:see('Read-only file system')
  assert(not screen:exists('work/made'))
end)

test('says what to do about a missing binary, but not for ordinary Markdown', function(screen)
  screen:write('work/steps.md', runbook({ 'Hello', 'echo hello' }))
  open(screen, '# Notes\n\nOnly prose.\n', "lua vim.g.mdstep = { path = 'no-such-mdstep' }")
  screen:see('Only prose.')
  assert(not screen:shows('mdstep'))
  screen:enter(':edit steps.md')
  screen:see('"no-such-mdstep" was not found. Install it or set vim.g.mdstep.path.')
end)

Screen.run(tests)
