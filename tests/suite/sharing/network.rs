//! Networks of a test's own, and hosts in them.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::os::fd::AsFd;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::rig::Folder;

const INSIDE: &str = "QUADRILLE_TEST_NETWORK";

/// Runs the calling test again by itself, in a network namespace that has only loopback.
pub fn isolated(test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    // An X server there cannot see which displays are in use, and would take their sockets.
    let script = "mkdir -pm 1777 /tmp/.X11-unix && mount -t tmpfs none /tmp/.X11-unix \
        && PATH=$PATH:/usr/sbin:/sbin && ip link set lo up && exec \"$@\"";
    let name = std::thread::current().name().unwrap().to_owned();
    let options = if rustix::process::geteuid().is_root() { "-mn" } else { "-rmn" };
    let mut command = Command::new("unshare");
    command
        .args([options, "sh", "-c", script, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", &name]);
    let output = command.env(INSIDE, "1").output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}

/// It is killed when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        self.0.wait().unwrap();
    }
}

/// `quadrille serve`, on `board.quad`.
pub struct Server {
    pub process: Process,
    pub edit: String,
    pub view: String,
}

impl Server {
    pub fn start(folder: &Folder, options: &[&str]) -> Self {
        Self::start_under(&[], folder, options)
    }

    pub fn start_under(wrapper: &[&str], folder: &Folder, options: &[&str]) -> Self {
        let arguments = [&["serve", "board.quad", "--json"], options].concat();
        let mut process =
            Process(folder.command_under(wrapper, &arguments).stdout(Stdio::piped()).spawn().unwrap());
        let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let both: HashMap<String, String> = serde_json::from_str(&line).unwrap();
        Self { process, edit: both["edit"].clone(), view: both["view"].clone() }
    }

    pub fn stop(mut self) {
        let id = rustix::process::Pid::from_child(&self.process.0);
        rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
        assert!(self.process.0.wait().unwrap().success());
    }
}

/// Another namespace, in which [`Self::ADDRESS`] is reached only through a link that delays and loses packets.
pub struct Remote {
    namespace: Process,
    pub is_cut: Arc<AtomicBool>,
}

impl Remote {
    pub const ADDRESS: &str = "127.0.0.1:4400";

    pub fn new(delay: Duration, loss: f64) -> Self {
        let mut holder = Command::new("unshare");
        holder.args(["-n", "sh", "-c", "ip link set lo up && echo && exec sleep 900"]).stdout(Stdio::piped());
        let mut namespace = Process(holder.spawn().unwrap());
        BufReader::new(namespace.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (outer, is_cut) = (UdpSocket::bind(Self::ADDRESS).unwrap(), Arc::new(AtomicBool::new(false)));
        let (inner, own) =
            (std::fs::File::open(format!("/proc/{}/ns/net", namespace.0.id())).unwrap(), is_cut.clone());
        std::thread::spawn(move || {
            rustix::thread::move_into_link_name_space(inner.as_fd(), None).unwrap();
            forward(outer.into(), delay, loss, &own);
        });
        Self { namespace, is_cut }
    }

    pub fn serve(&self, folder: &Folder) -> Server {
        let wrapper = ["nsenter", "--net", "--target", &self.namespace.0.id().to_string()];
        Server::start_under(&wrapper, folder, &["--listen", Self::ADDRESS])
    }
}

fn forward(outer: Arc<UdpSocket>, delay: Duration, loss: f64, is_cut: &Arc<AtomicBool>) {
    let (mut inner, mut queue) = (HashMap::new(), VecDeque::new());
    let (mut random, mut buffer, host) =
        (fastrand::Rng::with_seed(1), [0; 65536], Remote::ADDRESS.parse().unwrap());
    outer.set_nonblocking(true).unwrap();
    while Arc::strong_count(is_cut) > 1 {
        let mut send = |socket: &Arc<UdpSocket>, to, packet: &[u8]| {
            if random.f64() >= loss && !is_cut.load(Ordering::Relaxed) {
                queue.push_back((Instant::now() + delay, socket.clone(), to, packet.to_vec()));
            }
        };
        while let Ok((length, guest)) = outer.recv_from(&mut buffer) {
            let socket =
                inner.entry(guest).or_insert_with(|| Arc::new(UdpSocket::bind("127.0.0.1:0").unwrap()));
            socket.set_nonblocking(true).unwrap();
            send(socket, host, &buffer[..length]);
        }
        for (&guest, socket) in &inner {
            while let Ok(length) = socket.recv(&mut buffer) {
                send(&outer, guest, &buffer[..length]);
            }
        }
        while let Some((_, socket, to, packet)) = queue.pop_front_if(|next| next.0 <= Instant::now()) {
            let _ = socket.send_to(&packet, to);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
