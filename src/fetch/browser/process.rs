//! Starts Chromium with its sandbox on, no network, none of ibid's environment and a throwaway profile.
//! Dropping it kills its processes and removes the profile.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use super::BrowserError;

/// Where the kernel allows, Chromium gets an empty network namespace, which holds even if the flags do not.
/// It speaks its protocol on descriptors 3 and 4, which a shell can set up without `unsafe`.
const LAUNCHER: &str = r#"
    isolate='unshare --map-current-user --net'
    $isolate true 2>/dev/null || isolate=
    exec $isolate "$@" 3<&0 4>&1 </dev/null >/dev/null
"#;
const MAX_LOG_BYTES: u64 = 16 * 1024;
const MAX_REASON_CHARS: usize = 300;
const REMOVAL_TRIES: usize = 20;
const REMOVAL_PAUSE: Duration = Duration::from_millis(10);

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    // What the protocol cannot intercept, such as a WebSocket, goes to a proxy whose name does not resolve.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    // UDP would go round the proxy. The full browser and the headless shell name this flag differently.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    // The first two use multicast; the next two would change the address asked for; the rest waste memory.
    "--disable-features=MediaRouter,WebRtcHideLocalIpsWithMdns,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,\
     BackForwardCache,Prerender2,OptimizationHints,Translate,AutofillServerCommunication,NetworkTimeServiceQuerying",
    "--js-flags=--max-old-space-size=512",
    "--block-new-web-contents",
    "--deny-permission-prompts",
    "--disable-3d-apis",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-breakpad",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-gpu",
    "--disable-sync",
    "--mute-audio",
    "--no-first-run",
    "--password-store=basic",
    "--window-size=1280,2000",
];

pub struct Pipes {
    pub commands: ChildStdin,
    pub messages: ChildStdout,
}

pub struct Chromium {
    /// Not waited for before the group is killed, so that its number cannot pass to another process.
    _leader: Child,
    group: u32,
    log: JoinHandle<String>,
    profile: TempDir,
}

impl Chromium {
    pub fn start(program: &Path) -> Result<(Self, Pipes), BrowserError> {
        if !cfg!(target_os = "linux") {
            return Err(BrowserError::Unsupported);
        }
        let program = which::which(program).map_err(|_| BrowserError::Missing(program.to_owned()))?;
        Self::spawn(&program).map_err(|error| BrowserError::NotStarted(error.to_string()))
    }

    fn spawn(program: &Path) -> io::Result<(Self, Pipes)> {
        let profile = tempfile::Builder::new().prefix("ibid-browser-").tempdir()?;
        let home = profile.path();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", LAUNCHER, "sh"]).arg(program).args(FLAGS);
        command.arg(format!("--user-data-dir={}", home.join("data").display()));
        command.current_dir(home).env_clear().env("HOME", home).env("TMPDIR", home);
        command.env("PATH", format!("{}:/usr/bin:/bin", home.display()));
        command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:").env("DBUS_SYSTEM_BUS_ADDRESS", "disabled:");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        #[cfg(unix)]
        confine(&mut command, home)?;

        let mut leader = command.spawn()?;
        let (Some(group), Some(commands), Some(messages), Some(log)) =
            (leader.id(), leader.stdin.take(), leader.stdout.take(), leader.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let log = tokio::spawn(read_log(log));
        Ok((Self { _leader: leader, group, log, profile }, Pipes { commands, messages }))
    }

    pub fn group(&self) -> u32 {
        self.group
    }

    /// The reason that Chromium gave, once it has closed its pipes without a word on them.
    pub async fn why_it_did_not_start(&mut self) -> BrowserError {
        #[cfg(unix)]
        kill(self.group);
        let log = (&mut self.log).await.unwrap_or_default();
        let about_sandbox = log.lines().find(|line| line.contains("sandbox") || line.contains("namespace"));
        let line = about_sandbox.or_else(|| log.lines().find(|line| line.contains("FATAL")));
        let line = line.or_else(|| log.lines().next_back()).unwrap_or("it gave no reason");
        let reason = line.split_once("] ").map_or(line, |(_, said)| said).chars().take(MAX_REASON_CHARS).collect();
        if about_sandbox.is_some() { BrowserError::NoSandbox(reason) } else { BrowserError::NotStarted(reason) }
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        #[cfg(unix)]
        kill(self.group);
        self.log.abort();
        // A dying process may yet finish making a file. This blocks, briefly, so that an exit leaves nothing behind.
        for _ in 0..REMOVAL_TRIES {
            if fs::remove_dir_all(self.profile.path()).is_ok() {
                return;
            }
            std::thread::sleep(REMOVAL_PAUSE);
        }
        tracing::warn!(profile = %self.profile.path().display(), "could not remove the browser's profile");
    }
}

/// Keeps the start of the log, and drains the rest so that Chromium never blocks on it.
async fn read_log(mut log: ChildStderr) -> String {
    let mut start = Vec::new();
    let _ = (&mut log).take(MAX_LOG_BYTES).read_to_end(&mut start).await;
    let _ = tokio::io::copy(&mut log, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&start).into_owned()
}

#[cfg(unix)]
fn confine(command: &mut Command, home: &Path) -> io::Result<()> {
    use std::os::unix::fs::{PermissionsExt, chown, symlink};
    const NOBODY: u32 = 65534;

    fs::set_permissions(home, fs::Permissions::from_mode(0o700))?;
    // Chromium hands addresses such as `mailto:` to these programs. `home` comes first on its `PATH`.
    for opener in ["xdg-open", "xdg-email"] {
        symlink("/bin/false", home.join(opener))?;
    }
    command.process_group(0);
    // The sandbox does not run as root.
    if rustix::process::geteuid().is_root() {
        chown(home, Some(NOBODY), Some(NOBODY))?;
        command.uid(NOBODY).gid(NOBODY);
    }
    Ok(())
}

#[cfg(unix)]
fn kill(group: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};

    if let Some(group) = i32::try_from(group).ok().and_then(Pid::from_raw)
        && let Err(error) = kill_process_group(group, Signal::KILL)
    {
        tracing::debug!(%error, "could not kill the browser");
    }
}
