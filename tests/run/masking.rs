//! Secrets stay out of everything that mdstep shows or stores.

use crate::support::{Workspace, guide};
use crate::{run, stored};

#[test]
fn secrets_reach_the_step_and_nothing_else() {
    let workspace = Workspace::with_guide(&guide(&[
        "echo <api-token> | tee given",
        "DB_PASSWORD=$(printf %s computed -value); KEY_FILE=/etc/visible.pem",
        "printf %s \"${DB_PASSWORD%-*}\"; sleep 0.1; echo -value $KEY_FILE",
        "export APP_SECRET='a literal one'\necho \"$APP_SECRET $CI_TOKEN\"",
        "printf 'ghp_%s\\n' aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hI6",
    ]))
    .env("CI_TOKEN", "inherited-value");
    let output = run(&workspace, &["--var", "api-token=given value", "--report", "r.json"]).exits(0);
    assert_eq!(output.stdout, "***\n*** /etc/visible.pem\n*** ***\n***\n");
    assert_eq!(workspace.read("given"), "given value\n");
    let everything = [output.stderr, workspace.read("r.json"), stored(&workspace)].concat();
    for secret in ["given value", "computed-value", "a literal one", "inherited-value", "ghp_aB3"] {
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }
}
