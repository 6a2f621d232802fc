//! The remote cache, against real servers and against ones that misbehave.

use super::servers::{SECRET, Server, USER};
use crate::project::{Project, Ran};
use crate::store::{QUICK, assert_right, files, sample, warnings};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

const COUNT: usize = 6;

type Variables<'a> = &'a [(&'a str, &'a str)];

/// Sees no proxy, credential or remote but those that the test gives it.
fn command(project: &Project, variables: Variables, options: &[&str]) -> Command {
    let mut command = project.command(
        &[
            &["old.rs", "new.rs", "--format=json", "--log=verbose"],
            options,
        ]
        .concat(),
    );
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("AWS_")
            || upper.starts_with("VEQ_CACHE_")
            || upper.ends_with("_PROXY")
            || upper == "SSL_CERT_FILE"
        {
            command.env_remove(name);
        }
    }
    command
        .envs(variables.iter().copied())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// Whatever the remote does, the verdicts are right and the secret is neither printed nor stored.
fn check(project: &Project, variables: Variables, options: &[&str]) -> Ran {
    let ran: Ran = command(project, variables, options)
        .output()
        .unwrap()
        .into();
    assert_right(&ran, COUNT);
    let stored = files(&project.path(".veq"))
        .into_iter()
        .filter(|file| file.to_string_lossy().contains("veq-records"));
    for bytes in stored
        .map(|file| std::fs::read(file).unwrap())
        .chain([ran.to_string().into_bytes()])
    {
        assert!(
            !String::from_utf8_lossy(&bytes).contains("hunter2"),
            "{ran}"
        );
    }
    ran
}

fn assert_one_warning(ran: &Ran, cause: &str) {
    assert!(
        matches!(warnings(ran)[..], [only] if only.contains("remote cache") && only.contains(cause)),
        "{ran}"
    );
}

/// Forgets its records but keeps its builds, which is quicker than another checkout.
fn forget(project: &Project) -> &Project {
    std::fs::remove_dir_all(project.path(".veq/veq-records")).unwrap();
    std::fs::remove_file(project.path(".veq/veq-records.recent")).unwrap();
    project
}

/// Leaves all of the sample's verdicts on the server, and returns a checkout that has them.
fn shares_verdicts(settings: &str, variables: Variables) -> Project {
    let [first, second] = [(); 2].map(|()| sample(COUNT));
    for project in [&first, &second] {
        project.write(
            "workflow.toml",
            format!("{QUICK}[cache]\ntimeout_secs = 60\n{settings}"),
        );
    }
    let untrusted = check(
        &first,
        &[variables, &[("VEQ_CACHE_READ_ONLY", "1")]].concat(),
        &[],
    );
    assert_eq!(warnings(&untrusted), [""; 0]);
    let empty: Ran = command(&second, variables, &["--cached-only"])
        .output()
        .unwrap()
        .into();
    assert!(
        empty
            .verdicts()
            .values()
            .all(|verdict| verdict == "unknown"),
        "{empty}"
    );

    let shards = ["1/3", "2/3", "3/3"].map(|shard| {
        command(&first, variables, &["--shard", shard])
            .spawn()
            .unwrap()
    });
    for shard in shards {
        assert_eq!(warnings(&shard.wait_with_output().unwrap().into()), [""; 0]);
    }
    let ran = check(&second, variables, &[]);
    assert!(
        ran.checked().is_empty() && warnings(&ran).is_empty(),
        "{ran}"
    );
    second
}

#[test]
fn s3_shares_verdicts_between_checkouts() {
    let Some(server) = Server::seaweedfs() else {
        return;
    };
    let settings = format!(
        "remote = \"s3://cache/our prefix\"\nendpoint = \"http://127.0.0.1:{}\"",
        server.port
    );
    let login = |secret| {
        [
            ("AWS_ACCESS_KEY_ID", USER),
            ("AWS_SECRET_ACCESS_KEY", secret),
        ]
    };
    let project = shares_verdicts(&settings, &login(SECRET));
    assert_one_warning(
        &check(forget(&project), &login("hunter2-wrong"), &[]),
        "403",
    );
    assert_one_warning(&check(forget(&project), &[], &[]), "403");
    let remote = format!(
        "s3://{USER}:{}@cache/our prefix",
        SECRET.replace('/', "%2F")
    );
    assert!(
        check(forget(&project), &[("VEQ_CACHE_REMOTE", &remote)], &[])
            .checked()
            .is_empty()
    );
}

#[test]
fn https_shares_verdicts_in_few_requests_and_mends_itself() {
    let Some(server) = Server::nginx() else {
        return;
    };
    let remote = format!(
        "https://{USER}:{}@127.0.0.1:{}/team",
        SECRET.replace('/', "%2F"),
        server.port
    );
    let authority = server.folder.path("ca.pem");
    let variables = [
        ("VEQ_CACHE_REMOTE", remote.as_str()),
        ("SSL_CERT_FILE", authority.to_str().unwrap()),
    ];
    let project = shares_verdicts("", &variables);
    let requests = || server.folder.read("access.log").lines().count();
    let packs = || {
        let mut packs = files(&server.folder.path("data/team"));
        packs.retain(|file| file.extension().is_some());
        packs
    };

    let before = requests();
    check(&project, &variables, &[]);
    assert_eq!(
        check(&project, &variables, &["--no-cache"]).checked().len(),
        COUNT
    );
    assert_eq!(requests(), before);
    check(forget(&project), &variables, &[]);
    assert_eq!(requests(), before + 1 + packs().len());
    assert_one_warning(
        &check(forget(&project), &variables[..1], &[]),
        "certificate",
    );

    for pack in packs() {
        std::fs::write(pack, "spoilt").unwrap();
    }
    let ran = check(forget(&project), &variables, &[]);
    assert_one_warning(&ran, "damaged");
    assert_eq!((ran.checked().len(), packs().len()), (COUNT, 1));

    // Each seed adds a pack, until they are joined.
    let seeds: Vec<String> = (1..=25).map(|seed| format!("--seed={seed}")).collect();
    for seed in &seeds {
        assert!(
            command(&project, &variables, &[seed, "--only=f1"])
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    assert!(packs().len() < 20);
    let ran = check(forget(&project), &variables, &[]);
    assert!(
        ran.checked().is_empty() && warnings(&ran).is_empty(),
        "{ran}"
    );
    for seed in &seeds {
        assert!(
            command(&project, &variables, &[seed, "--only=f1", "--cached-only"])
                .output()
                .unwrap()
                .status
                .success()
        );
    }
}

#[test]
fn a_remote_that_is_down_slow_or_wrong_costs_one_warning() {
    let project = sample(COUNT);
    project.write(
        "workflow.toml",
        format!("{QUICK}[cache]\ntimeout_secs = 1\n"),
    );
    check(&project, &[], &[]);
    let answer = |status: &str, body: &str| {
        Some(format!(
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        ))
    };
    for (reply, cause) in [
        (None, "in time"),
        (Some(String::new()), ""),
        (answer("500 Oops", ""), "500"),
        (answer("302 Found\r\nlocation: /login", ""), "302"),
        (answer("200 OK", "<html>Sign in</html>"), "index"),
        (answer("404 Not Found", ""), "an upload"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let remote = format!(
            "http://{USER}:hunter2@{}/?key=hunter2",
            listener.local_addr().unwrap()
        );
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let _ = stream.read(&mut [0; 4096]);
                if let Some(reply) = &reply {
                    let _ = stream.write_all(reply.as_bytes());
                    let _ = stream.shutdown(std::net::Shutdown::Write);
                }
                let _ = std::io::copy(&mut stream, &mut std::io::sink());
            }
        });
        assert_one_warning(
            &check(forget(&project), &[("VEQ_CACHE_REMOTE", &remote)], &[]),
            cause,
        );
    }
    assert_one_warning(
        &check(&project, &[("VEQ_CACHE_REMOTE", "me:hunter2@nowhere")], &[]),
        "URL",
    );
}

/// A server on loopback that keeps what is put to it.
struct Mock {
    url: String,
    /// The first line of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

/// A status with any headers, and a body. With no status, the connection is closed.
type Refusal = (&'static str, String);

impl Mock {
    /// `refuse` gets the number and the first line of each request.
    fn start(refuse: impl Fn(usize, &str) -> Option<Refusal> + Send + 'static) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Mock {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = mock.requests.clone();
        std::thread::spawn(move || {
            let mut objects = std::collections::HashMap::new();
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let (line, sent) = read_request(&stream);
                requests.lock().unwrap().push(line.clone());
                let path = line.split([' ', '?']).nth(1).unwrap().to_string();
                let (status, body) = match (refuse(number, &line), objects.get(&path)) {
                    (Some(("", _)), _) => continue,
                    (Some((status, body)), _) => (status, body.into_bytes()),
                    (None, _) if line.starts_with("PUT") => {
                        objects.insert(path, sent);
                        ("200 OK", Vec::new())
                    }
                    (None, Some(object)) => ("200 OK", object.clone()),
                    (None, None) => ("404 Not Found", Vec::new()),
                };
                let length = body.len();
                let head =
                    format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}");
                let _ = stream.write_all(&[head.as_bytes(), b"\r\n\r\n", &body].concat());
            }
        });
        mock
    }

    fn s3(&self) -> [(&str, &str); 5] {
        [
            ("VEQ_CACHE_REMOTE", "s3://bucket/prefix"),
            ("VEQ_CACHE_ENDPOINT", &self.url),
            ("AWS_ACCESS_KEY_ID", USER),
            ("AWS_SECRET_ACCESS_KEY", SECRET),
            ("AWS_SESSION_TOKEN", "hunter2"),
        ]
    }
}

/// Its first line and its body.
fn read_request(stream: impl Read) -> (String, Vec<u8>) {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let length = head
        .iter()
        .find_map(|it| it.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    (head[0].clone(), body)
}

#[test]
fn a_transient_failure_is_tried_again() {
    // Every request fails once, in one way after another.
    let failures = ["503 Slow Down", "500 Oops", "429 Too Many Requests", ""];
    let mock = Mock::start(move |number, _| match number % 2 {
        0 => Some((failures[number / 2 % failures.len()], String::new())),
        _ => None,
    });
    let project = sample(COUNT);
    assert_eq!(warnings(&check(&project, &mock.s3(), &[])), [""; 0]);
    let ran = check(forget(&project), &mock.s3(), &[]);
    assert!(
        ran.checked().is_empty() && warnings(&ran).is_empty(),
        "{ran}"
    );
}

#[test]
fn a_refusal_shows_its_code_and_advice_but_nothing_that_it_echoes() {
    let project = sample(COUNT);
    check(&project, &[], &[]);
    for (status, code, shown) in [
        ("400 hunter2", "ExpiredToken", "(ExpiredToken); renew"),
        (
            "301 Moved\r\nx-amz-bucket-region: eu-west-1\r\nlocation: /hunter2",
            "PermanentRedirect",
            "VEQ_CACHE_REGION, to the bucket's region, `eu-west-1`",
        ),
        ("400 Bad", "AuthorizationQueryParametersError", "`region`"),
        ("404 Not Found", "NoSuchBucket", "(NoSuchBucket)"),
        ("403 Forbidden", "hunter2", "403"),
    ] {
        let mock = Mock::start(move |_, line| {
            let echo = format!("<Message>{line}</Message><Region>hunter2</Region>");
            Some((status, format!("<Error><Code>{code}</Code>{echo}</Error>")))
        });
        assert_one_warning(&check(forget(&project), &mock.s3(), &[]), shown);
        assert_eq!(mock.requests.lock().unwrap().len(), 1);
    }
}

#[test]
fn a_url_that_parses_oddly_is_neither_shown_nor_followed() {
    let (project, mock) = (sample(COUNT), Mock::start(|_, _| None));
    let host = mock.url.strip_prefix("http://").unwrap();
    let odd = format!("http://{host}/hunter2@{host}/p");
    check(&project, &[], &[]);
    for (remote, endpoint) in [
        ("s3://ID:/hunter2@bucket/p", &mock.url),
        ("s3://ID:12/hunter2@bucket/p", &mock.url),
        ("s3://ID:a/hunter2@bucket/p", &mock.url),
        ("s3://ID:a@b/hunter2@bucket/p", &mock.url),
        ("s3://ID:?hunter2@bucket/p", &mock.url),
        (&odd, &mock.url),
        ("s3://bucket/p", &odd),
    ] {
        let variables = [
            ("VEQ_CACHE_REMOTE", remote),
            ("VEQ_CACHE_ENDPOINT", endpoint),
        ];
        assert_one_warning(&check(forget(&project), &variables, &[]), "%2F");
    }
    assert!(mock.requests.lock().unwrap().is_empty());

    let down = Mock::start(|_, _| Some(("403 Forbidden", String::new())));
    let remote = format!("{}/hunter2/p", down.url);
    let ran = check(forget(&project), &[("VEQ_CACHE_REMOTE", &remote)], &[]);
    assert_one_warning(&ran, "403");
}

#[test]
fn a_fault_in_the_configuration_quotes_no_credential() {
    let project = Project::empty();
    for line in [
        "remote = \"URL",
        "remote = URL",
        "remote \"URL\"",
        "remot = \"URL\"",
        "remote = [\"URL\"]",
        "remote = \"URL\\q\"",
        "read_only = \"URL\"",
        "read_only = \"hunter2\"",
        "secret = \"hunter2\"",
        "\"URL\" = true",
        "\"a`URL\" = true",
        "remote = \"URL\"\nremote = \"URL\"",
        "[bmc]\ndump_format = \"URL\"",
    ] {
        let line = line.replace("URL", "s3://ID:hunter2@bucket/p");
        project.write("workflow.toml", format!("[cache]\n{line}\n"));
        let ran = project.run(&["old.rs", "new.rs"]);
        assert!(
            ran.code == 2 && ran.stderr.contains("workflow.toml:"),
            "{ran}"
        );
        assert!(!ran.to_string().contains("hunter2"), "{ran}");
    }
}
