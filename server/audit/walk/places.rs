//! Which container engine or cluster a command speaks to. The same name in another one is another thing.

use super::Walker;
use super::call::Call;
use crate::audit::context::Key;

const ENGINE_VARIABLES: &str = "DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG CONTAINER_HOST CONTAINER_CONNECTION COMPOSE_PROJECT_NAME COMPOSE_FILE";
const CLUSTER_VARIABLES: &str = "KUBECONFIG HELM_KUBECONTEXT HELM_NAMESPACE HELM_KUBEAPISERVER";
const CLUSTER_OPTIONS: &str = "--kubeconfig --cluster --server -s --kube-apiserver";

impl Walker<'_> {
    /// Text that is the same for two commands only if the guide has done nothing to point them at different places.
    pub(super) fn place(&mut self, call: &Call) -> String {
        let (family, variables, options) = match call.program {
            "docker" => {
                let subcommand = call.arguments.operands.iter().find(|operand| !operand.doubtful);
                ("engine", ENGINE_VARIABLES, call.words[..subcommand.map_or(0, |it| it.index)].join(" "))
            }
            "kubectl" | "helm" => {
                let values: Vec<&str> =
                    call.arguments.named(CLUSTER_OPTIONS).filter_map(|flag| flag.value).collect();
                ("cluster", CLUSTER_VARIABLES, values.join(" "))
            }
            _ => return String::new(),
        };
        let mut parts = vec![self.switch_count(family).to_string(), options];
        for name in variables.split(' ') {
            parts.push(self.scope.get(Key::Variable(name.to_owned())).unwrap_or_default().to_string());
        }
        format!(" at {}", parts.join(","))
    }

    pub(super) fn note_switch(&mut self, program: &str, operands: &[&str]) {
        let family = match (program, operands) {
            ("docker", ["context", "use" | "update", ..] | ["system", "connection", "default", ..])
            | ("minikube", ["docker-env", ..])
            | ("docker-machine", ["env", ..]) => "engine",
            ("kubectl", ["config", "use-context" | "use" | "set-context" | "set-cluster" | "set", ..])
            | ("kubectl", ["ctx" | "ns" | "login" | "project", _, ..])
            | ("kubectx" | "kubens", _)
            | ("kind" | "eksctl", ["create" | "export", ..])
            | ("k3d", ["cluster", "create", ..])
            | ("minikube", ["start" | "profile", ..]) => "cluster",
            ("aws" | "gcloud" | "az" | "doctl", words)
                if words
                    .iter()
                    .any(|word| matches!(*word, "update-kubeconfig" | "get-credentials" | "kubeconfig")) =>
            {
                "cluster"
            }
            _ => return,
        };
        let count = self.switch_count(family) + 1;
        self.scope.set(switches(family), &count.to_string());
    }

    fn switch_count(&mut self, family: &str) -> usize {
        self.scope.get(switches(family)).and_then(|count| count.parse().ok()).unwrap_or(0)
    }
}

fn switches(family: &str) -> Key {
    Key::Made(format!("switches of {family}"))
}
