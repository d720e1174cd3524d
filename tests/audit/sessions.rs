//! Lines after a command that opens another shell.

use mdstep::audit::Risk;

use crate::audit;

#[test]
fn lines_after_an_opened_shell_are_refused() {
    for opener in [
        "ssh db1",
        "ssh -i key -p 2222 me@db1",
        "sudo -i",
        "sudo -u app -s",
        "sudo su - app",
        "su",
        "su -",
        "bash",
        "bash -l",
        "sudo bash",
        "exec zsh",
        "exec $SHELL -l",
        "exec \"$SHELL\"",
        "newgrp docker",
        "sudo chroot /mnt",
        "docker exec -it web sh",
        "docker run --rm -it ubuntu bash",
        "docker run -it ubuntu",
        "docker compose exec web bash",
        "kubectl exec -it web -- bash",
        "vagrant ssh",
        "gcloud compute ssh vm --zone a",
        "poetry shell",
        "ssh -t db1 sudo -i",
        "cd /tmp && ssh db1",
    ] {
        let refusal = audit(&format!("{opener}\ntouch marker\n")).refusal;
        assert!(refusal.is_some_and(|advice| advice.contains("opens another shell")), "{opener}");
        assert_eq!(audit(&format!("touch marker\n{opener}\n# done\n")).refusal, None, "{opener}");
    }
}

#[test]
fn a_shell_that_has_its_commands_is_not_refused() {
    for first in [
        "ssh db1 uptime",
        "ssh db1 <<'END'\nuptime\nEND",
        "ssh db1 < job.sh",
        "echo uptime | ssh db1",
        "ssh -fN -L 1:a:2 db1",
        "ssh -T git@example.com",
        "ssh -V",
        "sudo -i whoami",
        "sudo -v",
        "su -c whoami",
        "bash job.sh",
        "bash --version",
        "docker run -dit ubuntu bash",
        "docker run ubuntu bash",
        "docker run -it hello-world",
        "docker exec web sh -c ls",
        "login() { ssh db1; }",
        "exec 2>&1",
        "exec > log",
        "echo ssh db1",
    ] {
        assert_eq!(audit(&format!("{first}\ntouch marker\n")).refusal, None, "{first}");
    }
    assert_eq!(audit("if test -f a; then\n  ssh a\nelse\n  ssh b\nfi\n").refusal, None);
}

#[test]
fn a_syntax_error_is_left_to_bash() {
    let found = audit("ssh db1\nls\necho \"open\n");
    assert_eq!((found.risk, found.refusal), (Risk::High, None));
}
