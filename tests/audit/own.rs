//! What a guide made itself is a small loss, and nothing else passes for that.

use std::sync::Arc;

use mdstep::audit::{Context, Policy, Risk, audit_script};
use mdstep::syntax::ShellState;

use crate::support::{Workspace, guide};
use crate::{audit, audit_in};

#[test]
fn removing_what_an_earlier_step_made_is_medium() {
    for (makes, removes) in [
        ("git clone --depth 1 git@example.com:tool.git; cd tool", "cd ..; rm -rf tool"),
        ("wget https://example.com/t-1.0.tar.gz; tar xzf t-1.0.tar.gz", "rm -r t-1.0 t-1.0.tar.gz"),
        ("curl -L https://example.com/master.tgz | tar zxf -; cd t-master", "cd ..; rm -r t-master"),
        ("sudo nano /etc/nginx/sites-available/app", "sudo rm /etc/nginx/sites-available/app"),
        ("sudo ufw allow 4091/tcp", "sudo ufw delete allow 4091/tcp"),
        ("mkdir -p out/a", "rm -rf out/a/*"),
        ("python3 -m venv env", "rm -rf env"),
        ("sudo ln -s /opt/tool/run /usr/local/bin/tool", "sudo rm /usr/local/bin/tool"),
        ("sudo install -m755 tool /usr/local/bin/", "sudo rm -rf /usr/local/bin/tool"),
        (
            "echo a | sudo tee /etc/systemd/system/app.service",
            "sudo systemctl disable --now app; sudo rm /etc/systemd/system/app.service",
        ),
        ("sudo apt-get install -y caddy=2.6 jq", "sudo service caddy stop; sudo apt purge caddy"),
        ("docker run -d --name=demo -p 80:80 nginx", "docker kill demo; docker container rm -f demo"),
        ("kubectl create deployment web --image=nginx -n a", "kubectl -n a delete deploy web"),
        ("helm install shop ./chart", "helm uninstall shop"),
        ("kind create cluster", "kind delete cluster"),
        ("sudo ip tuntap add tap0 mode tap", "sudo ip link del tap0"),
    ] {
        let mut context = Context::default();
        audit_in(makes, &mut context);
        assert_eq!(audit_in(removes, &mut context).risk, Risk::Medium, "{makes}, then {removes}");
        assert_eq!(audit(removes).risk, Risk::High, "{removes}");
    }
}

#[test]
fn what_may_be_the_readers_stays_high() {
    for script in [
        "mv data data.old; rm -rf data.old",
        "mkdir old; mv data old/; rm -rf old",
        "mkdir disk; sudo mount /dev/sdzz9 disk; rm -rf disk/*",
        "cp app.conf /etc/nginx; rm -rf /etc/nginx",
        "ln -s /srv/data link; rm -rf link/*",
        "mkdir work; ln -s /srv/data work/data; rm -rf work/data/*",
        "echo a >> notes; rm notes",
        "mkdir -p /var/lib/mysql; rm -rf /var/lib/mysql",
        "mkdir a; cd b; rm -r a",
        "mkdir a; rm -r a b",
        "mkdir a; ssh web1 rm -r a",
        "[ -d data ] || mkdir data; rm -r data",
        "setup() { mkdir data; }; rm -r data",
        "D=$(one); mkdir \"$D\"; D=$(other); rm -r \"$D\"",
        "git clone --dry-run https://example.com/a.git; rm -r a",
        "docker start db || docker run --name db postgres; docker rm -f db",
        "docker run --name demo nginx; docker --context prod rm -f demo",
        "docker volume create data; docker volume rm data",
        "kubectl apply -f a.yaml; kubectl delete -f a.yaml -f b.yaml",
        "cat a | kubectl apply -f -; cat b | kubectl delete -f -",
        "sudo apt install openssh-server; sudo systemctl enable ssh; sudo systemctl stop ssh",
        "sudo systemctl restart nginx; sudo systemctl stop nginx",
        "sudo useradd app; sudo userdel -r app",
    ] {
        assert_eq!(audit(script).risk, Risk::High, "{script}");
    }
}

#[test]
fn only_a_volume_that_the_guide_created_may_be_formatted() {
    let made = "lvcreate -L 5G -n my-data vgzz9";
    for (script, expected) in [
        ("mkfs.ext4 /dev/vgzz9/my-data", Risk::High),
        ("mkswap /dev/mapper/vgzz9-my--data", Risk::High),
        ("mkfs.ext4 /dev/vgzz9/root", Risk::Blocked),
        ("mkfs.btrfs /dev/vgzz9/my-data /dev/sdzz9", Risk::Blocked),
        ("dd if=/dev/zero of=/dev/vgzz9/my-data", Risk::Blocked),
        ("ssh web1 mkfs.ext4 /dev/vgzz9/my-data", Risk::Blocked),
        ("parted /dev/sdzz9 mkpart a 0% 100%; mkfs.ext4 /dev/sdzz9p1", Risk::Blocked),
        ("truncate -s 1G a.img; qemu-nbd -c /dev/nbd99 a.img; mkfs.ext4 /dev/nbd99", Risk::High),
        ("qemu-nbd -c /dev/nbd99 a.img; mkfs.ext4 /dev/nbd99", Risk::Blocked),
    ] {
        assert_eq!(audit(&format!("{made}; {script}")).risk, expected, "{script}");
    }
}

#[test]
fn in_a_run_only_what_the_machine_did_not_have_is_the_guides_own() {
    for (script, path, otherwise) in [
        ("mkdir -p data; rm -r data", "/work/data", Risk::High),
        ("apt install caddy; apt purge caddy", "/usr/share/doc/caddy", Risk::High),
        ("lvcreate -n a -L 1G vgzz9; mkfs.ext4 /dev/vgzz9/a", "/dev/vgzz9/a", Risk::Blocked),
    ] {
        let mut live = Context::default();
        live.observe(Arc::new(ShellState { cwd: "/work".to_owned(), ..ShellState::default() }));
        let unasked = audit_in(script, &mut live.clone());
        let risk_if = |absent: Vec<String>| {
            let mut context = live.clone();
            context.confirm_absent(absent);
            audit_in(script, &mut context).risk
        };
        assert_eq!(unasked.risk, otherwise, "{script}");
        assert_eq!(
            risk_if(unasked.new_paths.iter().filter(|each| *each != path).cloned().collect()),
            otherwise,
            "{script}"
        );
        assert!(risk_if(unasked.new_paths) < otherwise, "{script}");
    }
}

#[test]
fn a_step_that_failed_made_nothing() {
    let mut context = Context::default();
    audit_in("docker run --name db postgres", &mut context);
    context.settle(false);
    assert_eq!(audit_in("docker rm -f db", &mut context).risk, Risk::High);
}

#[test]
fn a_rule_that_a_policy_raised_is_not_softened() {
    let mut policy = Policy::default();
    for rule in ["delete-files", "remove-packages"] {
        policy.set_level(rule, Risk::Blocked).unwrap();
    }
    for script in ["mkdir a; rm -r a", "rm -r node_modules", "pip uninstall requests"] {
        assert_eq!(
            audit_script(script, None, &policy, &mut Context::default()).risk,
            Risk::Blocked,
            "{script}"
        );
    }
}

#[test]
fn a_run_asks_its_shell_what_was_there_before() {
    let steps = ["mkdir -p 'my data' ~/new; echo a > note", "rm -r 'my data' ~/new note"];
    let run = ["run", "setup.md", "--yes", "--max-risk", "medium"];
    for steps in [&steps[..], &[steps.join("\n").as_str()]] {
        let fresh = Workspace::with_guide(&guide(steps));
        assert!(!fresh.mdstep(&run).exits(0).stdout.contains("absent") && !fresh.has("my data"));

        let used = Workspace::with_guide(&guide(steps));
        used.write("my data/precious", "a");
        used.mdstep(&run).exits(3).says("high");
        assert!(used.has("my data/precious"));
    }
    let later = Workspace::with_guide(&guide(&steps));
    later.write("my data/precious", "a");
    later.mdstep(&[&run[..], &["--step", "2"]].concat()).exits(3);
    assert!(later.has("my data/precious"));
}

#[test]
fn a_blocked_format_names_the_disk_that_is_not_the_guides() {
    let found = audit("lvcreate -L 1G -n a vgzz9; mkfs.btrfs /dev/vgzz9/a /dev/sdzz9");
    assert!(found.findings.iter().any(|finding| finding.message.starts_with("Formats or wipes /dev/sdzz9;")));
}
