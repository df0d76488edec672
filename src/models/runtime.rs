//! Finds ONNX Runtime, or takes it out of its makers' Python wheel.
//! pip does the download, because it knows the user's index, mirror and proxy.

use std::{
    env::consts::{ARCH, DLL_EXTENSION, DLL_PREFIX, OS},
    error::Error,
    fs::{self, File},
    io::Cursor,
    path::{Path, PathBuf},
    time::Duration,
};

use ort::environment::Environment;
use sha2::{Digest, Sha256};
use tokio::process::Command;

use super::download::{Claim, ModelFolder};

const VERSION: &str = "1.32.0";
const PIP_TIMEOUT: Duration = Duration::from_secs(15 * 60);
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/local/lib", "/usr/lib", "/usr/lib64", "/opt/homebrew/lib"];
/// System, processor, the wheel's platform tag and its SHA-256.
const WHEELS: [[&str; 4]; 5] = [
    ["linux", "x86_64", "manylinux_2_28_x86_64", "5a34fc4dfeb5a7b4a74c95dcba1e773d722abda720b474edf1b0c419dc6d163d"],
    ["linux", "aarch64", "manylinux_2_28_aarch64", "2303372a85299b6757b0e11e1cbf13e410ddf7e10c37f4b37e99d1c90e7daf7c"],
    ["macos", "aarch64", "macosx_14_0_arm64", "366b9e53d07812cc5c92822cecf7563b76a8a0f32ba3bb8dd232a206ac3bcb6c"],
    ["windows", "x86_64", "win_amd64", "d7e0c45cc5f456ad7805e6dd256a7662736cda9c2fd17becae194eb3c2f6df72"],
    ["windows", "aarch64", "win_arm64", "23361cdf98afac352d10aa7d9e0a10ceaeb02d38430fb693c6eff370196db62d"],
];

type Failure = Box<dyn Error + Send + Sync>;

#[derive(Clone)]
pub struct Runtime {
    pub library: PathBuf,
    pub environment: Environment,
    /// Where models are kept once they have been optimised for it.
    pub prepared: PathBuf,
}

pub async fn start(downloads: &ModelFolder) -> Result<Runtime, String> {
    if let Some(named) = std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()) {
        return load(downloads, named.into())
            .map_err(|cause| format!("ORT_DYLIB_PATH must name ONNX Runtime 1.24 or later ({cause})"));
    }
    let file_name = format!("{DLL_PREFIX}onnxruntime.{DLL_EXTENSION}");
    let own = downloads.path().join(format!("onnxruntime-{VERSION}")).join(&file_name);
    if !own.is_file() {
        let installed =
            SYSTEM_FOLDERS.iter().map(|folder| Path::new(folder).join(&file_name)).filter(|path| path.is_file());
        if let Some(runtime) = installed.into_iter().find_map(|path| load(downloads, path).ok()) {
            return Ok(runtime);
        }
        let hint = "install Python's pip, or set ORT_DYLIB_PATH to ONNX Runtime 1.24 or later";
        install(downloads, &own).await.map_err(|cause| format!("it could not be downloaded ({cause}); {hint}"))?;
    }
    load(downloads, own)
}

fn load(downloads: &ModelFolder, library: PathBuf) -> Result<Runtime, String> {
    let builder = ort::init_from(&library).map_err(|error| error.to_string())?;
    let environment = builder.with_telemetry(false).build().map_err(|error| error.to_string())?;
    Ok(Runtime { library, environment, prepared: downloads.path().join("prepared") })
}

async fn install(downloads: &ModelFolder, library: &Path) -> Result<(), Failure> {
    let Some(claim) = Claim::on(library).await? else { return Ok(()) };
    let [.., platform, sha256] =
        WHEELS.iter().find(|[os, arch, ..]| *os == OS && *arch == ARCH).ok_or("no wheel is made for this system")?;
    let _bar = downloads.bar(&format!("ONNX Runtime {VERSION}"), None);
    let folder = tempfile::tempdir()?;
    pip_download(platform, folder.path()).await?;
    let wheel = fs::read(fs::read_dir(folder.path())?.next().ok_or("pip saved no wheel")??.path())?;
    if hex::encode(Sha256::digest(&wheel)) != *sha256 {
        return Err("the wheel does not match its pinned SHA-256".into());
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(wheel))?;
    let inside = match OS {
        "windows" => "onnxruntime.dll".to_owned(),
        "macos" => format!("libonnxruntime.{VERSION}.dylib"),
        _ => format!("libonnxruntime.so.{VERSION}"),
    };
    let mut partial = File::create(&claim.partial)?;
    std::io::copy(&mut archive.by_name(&format!("onnxruntime/capi/{inside}"))?, &mut partial)?;
    Ok(claim.publish(partial)?)
}

async fn pip_download(platform: &str, folder: &Path) -> Result<(), Failure> {
    let mut pip = Command::new(if cfg!(windows) { "python" } else { "python3" });
    // The library inside does not depend on Python, so one wheel serves every version of it.
    pip.args([
        "-m",
        "pip",
        "download",
        "--quiet",
        "--no-input",
        "--disable-pip-version-check",
        "--retries",
        "1",
        "--no-deps",
    ])
    .args([
        "--only-binary",
        ":all:",
        "--python-version",
        "3.11",
        "--platform",
        platform,
        &format!("onnxruntime=={VERSION}"),
    ])
    .current_dir(folder)
    .kill_on_drop(true);
    let output = tokio::time::timeout(PIP_TIMEOUT, pip.output())
        .await?
        .map_err(|error| format!("Python did not start: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or("pip failed").into());
    }
    Ok(())
}
