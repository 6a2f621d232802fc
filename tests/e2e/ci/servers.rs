//! Real servers on loopback, each in a scratch folder.

use crate::project::Project;
use crate::store::skip;
use rustix::process::{Pid, Signal, kill_process_group};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub const USER: &str = "builder";
pub const SECRET: &str = "hunter2/s3cret";

pub struct Server {
    pub port: u16,
    pub folder: Project,
    child: Child,
}

impl Server {
    /// WebDAV over TLS behind a password, with the files in `data` and its authority in `ca.pem`.
    pub fn nginx() -> Option<Server> {
        let (folder, [port]) = (Project::empty(), free_ports());
        let key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        for arguments in [
            "-subj /CN=authority -keyout ca.key -out ca.pem",
            "-subj /CN=cache -keyout tls.key -out tls.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ] {
            assert!(
                spawn("openssl", &format!("{key} {arguments}"), &folder)?
                    .wait()
                    .unwrap()
                    .success()
            );
        }
        let scratch = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"));
        let configuration = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ access_log access.log; {}
                server {{
                    listen 127.0.0.1:{port} ssl; ssl_certificate tls.pem; ssl_certificate_key tls.key;
                    auth_basic cache; auth_basic_user_file users;
                    root data; dav_methods PUT DELETE; create_full_put_path on; client_max_body_size 0;
                }}
            }}",
            scratch.join(" ")
        );
        folder
            .write("nginx.conf", configuration)
            .write("data/.keep", "");
        folder.write("users", format!("{USER}:{{PLAIN}}{SECRET}\n"));
        let child = spawn("nginx", "-p . -e error.log -c nginx.conf", &folder)?;
        Some(Server::listening(port, folder, child))
    }

    /// S3 with a bucket named `cache`, which only [`USER`] may use.
    pub fn seaweedfs() -> Option<Server> {
        let (folder, ports) = (Project::empty(), free_ports::<8>());
        let user = serde_json::json!({
            "name": USER,
            "credentials": [{"accessKey": USER, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        });
        folder.write(
            "s3.json",
            serde_json::json!({"identities": [user]}).to_string(),
        );
        let mut arguments = String::from(
            "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=16 \
             -master.raftHashicorp -master.electionTimeout=1s -volume.max=16 -volume.minFreeSpace=0 \
             -filer -filer.localSocket=filer.sock \
             -s3 -s3.ip.bind=127.0.0.1 -s3.config=s3.json -s3.localSocket=s3.sock -s3.port.iceberg=0",
        );
        for (service, ports) in ["s3", "master", "volume", "filer"]
            .iter()
            .zip(ports.chunks(2))
        {
            arguments += &format!(
                " -{service}.port={} -{service}.port.grpc={}",
                ports[0], ports[1]
            );
        }
        let child = spawn("weed", &arguments, &folder)?;
        let server = Server::listening(ports[0], folder, child);
        server.make_bucket();
        Some(server)
    }

    fn listening(port: u16, folder: Project, child: Child) -> Server {
        let mut server = Server {
            port,
            folder,
            child,
        };
        wait_until(|| {
            assert!(
                server.child.try_wait().unwrap().is_none(),
                "{}",
                server.folder.read("output.log")
            );
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        server
    }

    /// The first write waits for a volume to be made.
    fn make_bucket(&self) {
        use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
        let endpoint = format!("http://127.0.0.1:{}", self.port).parse().unwrap();
        let bucket = Bucket::new(endpoint, UrlStyle::Path, "cache", "us-east-1").unwrap();
        let (credentials, life) = (Credentials::new(USER, SECRET), Duration::from_secs(600));
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .timeout_global(Some(life))
            .build()
            .new_agent();
        wait_until(|| {
            agent
                .put(bucket.create_bucket(&credentials).sign(life).as_str())
                .send_empty()
                .is_ok()
        });
        wait_until(|| {
            agent
                .put(
                    bucket
                        .put_object(Some(&credentials), "ready")
                        .sign(life)
                        .as_str(),
                )
                .send("yes")
                .is_ok()
        });
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

fn spawn(program: &str, arguments: &str, folder: &Project) -> Option<Child> {
    let log = std::fs::File::create(folder.path("output.log")).unwrap();
    let mut command = Command::new(program);
    command
        .args(arguments.split_whitespace())
        .current_dir(folder.path(""))
        .process_group(0);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH")?)
        .env("HOME", folder.path(""));
    let child = command.stdout(Stdio::null()).stderr(log).spawn();
    child
        .inspect_err(|_| skip(&format!("{program} is not on PATH")))
        .ok()
}

fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners
        .each_ref()
        .map(|listener| listener.local_addr().unwrap().port())
}

fn wait_until(mut is_ready: impl FnMut() -> bool) {
    for _ in 0..1200 {
        if is_ready() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("the server did not get ready");
}
