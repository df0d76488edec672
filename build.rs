//! Builds the browser's WebAssembly bundle for the server to embed, so that plain `cargo build` and
//! `cargo install` make the whole program. Without the target the bundle is empty, and pages stream as HTML.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "ssr")]
    bundle::build()?;
    Ok(())
}

#[cfg(feature = "ssr")]
mod bundle {
    use std::{env, error::Error, ffi::OsString, fs, path::PathBuf, process::Command};

    const TARGET: &str = "wasm32-unknown-unknown";
    /// Meant for the server's build, and wrong for the bundle's.
    const OUTER_VARIABLES: [&str; 7] = [
        "CARGO_ENCODED_RUSTFLAGS",
        "RUSTFLAGS",
        "CARGO_FEATURE_SSR",
        "CARGO_FEATURE_DEFAULT",
        "RUSTC_WORKSPACE_WRAPPER",
        "LD_LIBRARY_PATH",
        "CARGO_INCREMENTAL",
    ];

    pub fn build() -> Result<(), Box<dyn Error>> {
        for path in ["src/ui", "src/domain", "src/lib.rs", "Cargo.toml"] {
            println!("cargo::rerun-if-changed={path}");
        }
        println!("cargo::rerun-if-env-changed=IBID_WASM_RUSTC");
        let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
        let Some(rustc) = compiler() else {
            println!(
                "cargo::warning=no {TARGET} target, so answers will stream as plain HTML; `./run` adds the target"
            );
            fs::write(out.join("ibid.js"), "")?;
            return Ok(fs::write(out.join("ibid_bg.wasm"), "")?);
        };
        // The outer build holds the lock on the usual target folder.
        let folder = env::var_os("IBID_WASM_TARGET_DIR").map_or_else(|| out.join("wasm"), PathBuf::from);
        let mut cargo = Command::new(env::var_os("CARGO").ok_or("cargo sets CARGO")?);
        cargo.args(["rustc", "--lib", "--crate-type", "cdylib", "--profile", "wasm", "--target", TARGET]);
        cargo.args(["--no-default-features", "--features", "hydrate", "--target-dir"]).arg(&folder).env("RUSTC", rustc);
        for name in OUTER_VARIABLES {
            cargo.env_remove(name);
        }
        if !cargo.status()?.success() {
            return Err("the WebAssembly build failed".into());
        }
        let module = folder.join(TARGET).join("wasm/ibid.wasm");
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        Ok(bindgen
            .input_path(module)
            .web(true)?
            .remove_name_section(true)
            .remove_producers_section(true)
            .generate(out)?)
    }

    /// The compiler that `IBID_WASM_RUSTC` names, or else the usual one if it has the target.
    fn compiler() -> Option<OsString> {
        if let Some(named) = env::var_os("IBID_WASM_RUSTC").filter(|named| !named.is_empty()) {
            return Some(named);
        }
        let rustc = env::var_os("RUSTC")?;
        let printed = Command::new(&rustc).args(["--print", "target-libdir", "--target", TARGET]).output().ok()?;
        let libraries = PathBuf::from(String::from_utf8(printed.stdout).ok()?.trim());
        // Adding the target later changes this folder, and so brings the bundle in.
        if let Some(targets) = libraries.ancestors().nth(2).filter(|targets| targets.is_dir()) {
            println!("cargo::rerun-if-changed={}", targets.display());
        }
        libraries.is_dir().then_some(rustc)
    }
}
