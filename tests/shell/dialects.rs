//! Which scripts need zsh, and which restart their shell.

use mdstep::syntax::{needs_zsh, restarts_shell};

#[test]
fn only_zshs_own_features_need_zsh() {
    let zsh = [
        "setopt extendedglob",
        "autoload -Uz compinit && compinit",
        "echo ${(U)name}",
        "list=(a b)\necho $list[1]",
        "list=(a b)\necho ${list[1]}",
        "fpath=(~/.zfunc $fpath)",
        "rm **/*.log",
        "ls *(.)",
        "echo ${file:h}",
        "for n (1 2) echo $n",
    ];
    let both = [
        "brew install jq\nexport A=\"$HOME/bin\"",
        "echo 'setopt autocd' >> ~/.zshrc",
        "list=(a b)\nprintf '%s\\n' \"${list[@]}\" ${#list[@]}",
        "path=/tmp; ls $path '**/x' ${path:1:2} ${path:-a}",
    ];
    for (scripts, needs) in [(&zsh[..], true), (&both[..], false)] {
        scripts.iter().for_each(|script| assert_eq!(needs_zsh(&format!("{script}\n")), needs, "{script}"));
    }
}

#[test]
fn a_restart_is_an_exec_of_a_shell_with_nothing_to_run() {
    for script in
        ["exec $SHELL", "exec \"$SHELL\" -l", "exec -l /bin/zsh", "echo a >>.bashrc && exec bash # again"]
    {
        assert!(restarts_shell(script), "{script}");
    }
    for script in
        ["exec bash run.sh", "exec $SERVER", "exec sh -c true", "exec >log", "exec bash <script", "bash"]
    {
        assert!(!restarts_shell(script), "{script}");
    }
}
