//! The cluster or cloud account that each command acts on, and the order of an approval's reasons.

use mdstep::audit::Choice::{self, Current, File, Unknown};
use mdstep::syntax::{parse, wrappers};

use crate::audit;

#[test]
fn each_command_has_its_own_account() {
    let named = |name: &str| Choice::Named(name.to_owned());
    for (script, choices) in [
        ("kubectl --context staging get ns; kubectl delete ns x", vec![named("staging"), Current]),
        ("# --context staging\nkubectl delete ns x", vec![Current]),
        ("echo --profile dev; aws s3 ls", vec![Current]),
        ("C=prod; sudo helm list --kube-context=$C", vec![named("prod")]),
        ("kubectl get ns --context a --context b", vec![named("b")]),
        ("kubectl exec web -- tool --context x", vec![Current]),
        ("AWS_PROFILE=dev aws s3 ls; aws s3 ls", vec![named("dev"), Current]),
        (
            "kubectl get ns; kubectl config use-context b; kubectl get ns",
            vec![Current, named("b"), named("b")],
        ),
        ("kubectl --kubeconfig /k get ns", vec![File("/k".to_owned())]),
        ("kubectl --context \"$(pick)\" get ns; ssh web1 kubectl get ns", vec![Unknown, Unknown]),
        ("aws eks update-kubeconfig --name a; kubectl get ns", vec![Current, Unknown]),
    ] {
        let found: Vec<Choice> = audit(script).accounts.into_iter().map(|account| account.choice).collect();
        assert_eq!(found, choices, "{script}");
    }
}

#[test]
fn reasons_that_say_nothing_come_last() {
    let found = audit("acme x; ssh web1 uptime; echo a > b; rm c; rm c");
    let reasons: Vec<_> =
        found.reasons().iter().map(|each| (each.rule.as_str(), each.is_routine())).collect();
    assert_eq!(
        reasons,
        [("delete-files", false), ("write-file", false), ("unknown-command", true), ("network-access", true)]
    );
}

#[test]
fn wrappers_are_seen_through() {
    let script = "A=1 sudo -iu app env B=$C timeout -s KILL 5 /bin/ls x; command -v apt; sudo -i";
    assert_eq!(parse(script).programs(), ["sudo", "env", "timeout", "ls", "command", "sudo"]);
    assert_eq!(wrappers::unwrap(&["A=1", "nice", "-n5", "make"]).program, 3);
}
