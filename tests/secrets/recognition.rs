//! What is taken for a secret, by its name, its label or its place in a command.

use mdstep::secrets::{Masker, StandIns, is_secret, is_secret_name};

/// `§` is the secret.
pub const LABELLED: &[&str] = &[
    "DB_PASSWORD=§",
    "export DBPASS='§'",
    "declare -x DB_PW=\"§\"",
    "+ PGPASSWORD=§ psql -h db",
    "  password: §",
    "Admin password: §",
    "password = §",
    "api_key: \"§\"",
    r#"{"access_token":"§","expires_in":3600}"#,
    r#"-d "{\"password\": \"§\"}""#,
    "{'clientSecret': '§'}",
    "  \x1b[34;1m\"password\"\x1b[0m\x1b[1;39m:\x1b[0m \x1b[0;32m\"§\"\x1b[0m,",
    "\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§",
    "<password>§</password>",
    "- name: DB_PASSWORD\r\n  value: §",
    "postgres://app:§@db:5432/app",
    "redis://:§@cache",
    "https://example.com/hook?token=§&page=2",
    "Server=db;Password=§;Database=app",
    "> Authorization: Bearer §",
    "-H 'X-Api-Key: §'",
    "--password=§ --verbose",
    "--from-literal=password=§",
    "CREATE ROLE app PASSWORD '§';",
    "ALTER USER app IDENTIFIED WITH caching_sha2_password BY '§';",
    "//registry.example.com/:_authToken=§",
];

pub const HARMLESS: &[&str] = &[
    "hostname,username postgres://x",
    "[sudo] password for user: ",
    "read -s -p \"Password: \" PW",
    "Access denied for user 'root'@'localhost' (using password: YES)",
    "passwd: password updated successfully",
    "passwd:         files systemd",
    "cat: /etc/passwd: Permission denied",
    "bash: password: command not found",
    "error: invalid token: abc",
    "bash: syntax error near unexpected token `('",
    "--- PASS: TestX509Parse (0.01s)",
    "tests=14 pass=12 fail=2",
    "%admin ALL=(ALL) NOPASSWD: ALL",
    "PasswordAuthentication no",
    "password_encryption = scram-sha-256",
    "TOKEN_FILE=/run/token",
    "SSH_PRIVATE_KEY=~/.ssh/id_ed25519",
    "PWD=/home/user",
    "S3_KEY=backups/2026/db.tar.gz",
    "CACHE_KEY=build-3f9a8c7e12d4b6a0",
    "SORT_KEY=name",
    "\"max_tokens\": 4096",
    "\"Key\": \"3f9a8c7e12d4b6a0\"",
    "secretName: my-tls",
    "secret/db-credentials created",
    "secret \"db-credentials\" deleted",
    "default-token-x7k2p   kubernetes.io/service-account-token   3      5d",
    "PASSWORD=$DB_PASSWORD",
    "password: ${DB_PASSWORD}",
    "password: {{ vault_password }}",
    "TOKEN=<your token>",
    "postgres://app:${PW}@db/app",
    "http://localhost:8080/users/@me",
    "docker://ubuntu:24.04@sha256:3f9a8c7e",
    "ssh://git@example.com:22/repo.git",
    "    password = getpass.getpass()",
    "connect(password=password, token=args.token)",
    "    password: str",
    "  --password string   The password",
    "src/token.rs:12:use token::Kind;",
    "arn:aws:secretsmanager:us-east-1:1:secret:db-Ab3dE9",
    "Author: Ann <ann@example.com>",
    "commit 3f9a8c7e12d4b6a03f9a8c7e12d4b6a03f9a8c7e",
];

#[test]
fn a_labelled_value_is_masked_and_nothing_around_it() {
    for secret in ["hunter2", "swordfish", "p@ss!W0rd", "Zq8xLw93kdT5vBn1"] {
        for text in LABELLED {
            assert_eq!(Masker::default().mask(&text.replace('§', secret)), text.replace('§', "***"));
        }
    }
}

#[test]
fn text_that_only_speaks_of_secrets_is_left_alone() {
    let masker = Masker::default();
    masker.learn_script("SORT_KEY=name; DB_PASSWORD=postgres; mysql -proot; TOKEN=user");
    let damaged: Vec<String> =
        HARMLESS.iter().map(|text| masker.mask(text)).filter(|text| text.contains("***")).collect();
    assert_eq!(damaged, [""; 0]);
}

#[test]
fn a_credential_is_found_by_its_place_in_a_command() {
    for script in [
        "mysql -u root -p§ app",
        "sudo docker exec db mysqldump -p'§' app",
        "ssh db \"sh -c 'mysql -p§'\"",
        "curl -fsSu admin:§ https://example.com",
        "curl --user=admin:§ https://example.com",
        "sshpass -p § ssh -p 2222 db",
        "redis-cli -a § ping",
        "docker login -u me -p § example.com",
        "helm install app --password §",
        "aws configure set aws_secret_access_key §",
        "echo § | docker login --password-stdin",
        "echo 'app:§' | sudo chpasswd",
        "openssl rsa -passin pass:§",
        "docker run -e 'MYSQL_ROOT_PASSWORD=§' mysql",
        "f() { local db_pw=§; }",
        "x=$(TOKEN=§ ./fetch)",
        "cat > .env <<EOF\nAPI_TOKEN=§\nEOF",
    ] {
        for secret in ["Zq8xLw93kd", "postgres"] {
            let (masker, text) = (Masker::default(), script.replace('§', secret));
            masker.learn_script(&text);
            assert_eq!(masker.mask(&text), script.replace('§', "***"));
            let elsewhere = format!("mkdir -p {secret}");
            assert_eq!(masker.mask(&elsewhere) == elsewhere, secret == "postgres", "{text}");
        }
    }
}

#[test]
fn a_value_is_followed_through_variables_and_escapes() {
    let masker = Masker::default();
    let script = "P=Zq8xLw93kd; curl -u \"me:$P\" x; B=$(echo $P | base64); N=$(curl -u me:$P x); mysql -pa\\$b\\&c9Xk";
    assert_eq!(masker.learn_script(script), ["B", "P"]);
    assert!(!masker.mask(script).contains("Zq8") && masker.mask(script).ends_with("-p***"));
    assert!(
        masker.withholds("B", "anything")
            && masker.withholds("N", "a1B2c3D4e5F6g7H8")
            && !masker.withholds("N", "42")
    );
}

#[test]
fn a_name_alone_does_not_decide() {
    for name in [
        "TOKEN",
        "PGPASSWORD",
        "apiKey",
        "AWS_SECRET_ACCESS_KEY",
        "MYSQL_PWD",
        "your-token",
        "DBPASS",
        "DB_PW",
    ] {
        assert!(is_secret(name, "word"), "{name}");
    }
    for name in [
        "KEY_NAME",
        "SECRETS_DIR",
        "TOKEN_FILE",
        "KEYBOARD",
        "TOKENIZERS_PARALLELISM",
        "PWD",
        "OLDPWD",
        "S3_KEY",
        "BYPASS",
    ] {
        assert!(!is_secret_name(name), "{name}");
    }
    assert!(is_secret("STRIPE_KEY", "Zq8xLw93kdT5vBn1") && !is_secret("KEY2", "name"));
}

#[test]
fn what_a_model_writes_gets_the_real_values_back() {
    let masker = Masker::default();
    let original = "mysql -pZq8xLw93kd ap\ncurl -u me:T5vBn1aa77 x\n";
    masker.learn_script(original);
    assert_eq!(
        masker.restore(original, "curl -f -u me:*** y\nmysql -h db -p*** app\necho ***\n"),
        "curl -f -u me:T5vBn1aa77 y\nmysql -h db -pZq8xLw93kd app\necho ***\n"
    );
    let text =
        "git checkout 3f9a8c7e12d4b6a03f9a in /var/lib/app-x86_64 with wJalrXUtnFEMI/K7MDENG/bPxRfiCYzz";
    let mut stand_ins = StandIns::default();
    let hidden = stand_ins.hide(text);
    assert_eq!(hidden, "git checkout HIDDEN_1_VALUE in /var/lib/app-x86_64 with HIDDEN_2_VALUE");
    assert_eq!(stand_ins.reveal(&hidden), text);
}
