-- Neovim skips plugin/ for a folder that joins 'runtimepath' after start-up.
if not vim.g.loaded_mdstep then
  vim.cmd.runtime('plugin/mdstep.lua')
end
