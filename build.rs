//! Chooses the linear-algebra back end. `docs/backends.md` describes the choice.

use std::env;
use std::path::Path;

/// Where an OpenBLAS lies that pkg-config does not know, the best first.
const UNLISTED: [Place; 6] = [
    // Fedora ships no `.pc` file. Its builds are for pthreads, for OpenMP and for one thread.
    Place { directory: "usr/lib64", name: "openblasp", extension: "so", linker_looks_there: true },
    Place { directory: "usr/lib64", name: "openblaso", extension: "so", linker_looks_there: true },
    Place { directory: "usr/lib64", name: "openblas", extension: "so", linker_looks_there: true },
    Place { directory: "usr/lib", name: "openblas", extension: "so", linker_looks_there: true },
    // Homebrew keeps it off every search path, on Apple's processors and on Intel's.
    Place {
        directory: "opt/homebrew/opt/openblas/lib",
        name: "openblas",
        extension: "dylib",
        linker_looks_there: false,
    },
    Place { directory: "usr/local/opt/openblas/lib", name: "openblas", extension: "dylib", linker_looks_there: false },
];

struct Place {
    directory: &'static str,
    name: &'static str,
    extension: &'static str,
    linker_looks_there: bool,
}

fn main() {
    println!("cargo::rerun-if-env-changed=GEP_BACKEND");
    println!("cargo::rustc-check-cfg=cfg(lapack, openblas, unoptimized)");
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimized");
    }

    let has_embedded = env::var_os("CARGO_FEATURE_EMBEDDED").is_some();
    match env::var("GEP_BACKEND").unwrap_or_default().as_str() {
        "embedded" if has_embedded => return,
        "embedded" => println!("cargo::error=GEP_BACKEND=embedded needs the `embedded` feature"),
        "external" => {}
        "lapack" | "" if link_openblas() => println!("cargo::rustc-cfg=openblas"),
        // A plain `blas` is most often the reference one, which is several times slower than the embedded back end.
        "" if has_embedded => return,
        "lapack" | "" if link_plain_lapack() => {}
        "lapack" => println!(
            "cargo::error=GEP_BACKEND=lapack, but there is no OpenBLAS, and pkg-config does not find both `lapack` and \
             `blas` (on Debian, install libopenblas-dev and pkg-config)"
        ),
        "" => println!(
            "cargo::warning=no LAPACK was found and the `embedded` feature is off, so the program must link one itself"
        ),
        other => println!("cargo::error=GEP_BACKEND is `{other}`; use `lapack`, `embedded` or `external`"),
    }
    println!("cargo::rustc-cfg=lapack");
}

/// Emits the link flags of the system's OpenBLAS, if there is one.
fn link_openblas() -> bool {
    match pkg_config::probe_library("openblas") {
        Ok(_) => true,
        Err(pkg_config::Error::EnvNoPkgConfig(_)) => false,
        Err(_) => link_unlisted_openblas(),
    }
}

fn link_unlisted_openblas() -> bool {
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_LIBDIR");
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_SYSROOT_DIR");

    // This machine's libraries are not wanted in a build for another, or where pkg-config is kept away from them.
    let is_confined = env::var_os("TARGET") != env::var_os("HOST") || env::var_os("PKG_CONFIG_LIBDIR").is_some();
    let root = match env::var_os("PKG_CONFIG_SYSROOT_DIR") {
        Some(root) => root,
        None if is_confined => return false,
        None => "/".into(),
    };

    for Place { directory, name, extension, linker_looks_there } in UNLISTED {
        let directory = Path::new(&root).join(directory);
        if directory.join(format!("lib{name}.{extension}")).exists() {
            if !linker_looks_there {
                println!("cargo::rustc-link-search=native={}", directory.display());
            }
            println!("cargo::rustc-link-lib={name}");
            return true;
        }
    }
    false
}

/// Emits the link flags of `lapack` and `blas`, if both exist. One alone must leave no flag behind.
fn link_plain_lapack() -> bool {
    let names = ["lapack", "blas"];
    let exists = |name: &&str| pkg_config::Config::new().cargo_metadata(false).probe(name).is_ok();
    names.iter().all(exists) && names.iter().all(|name| pkg_config::probe_library(name).is_ok())
}
