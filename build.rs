//! Chooses the linear-algebra back end. `docs/backends.md` describes the choice.

use std::env;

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
        "lapack" | "" if link_system_lapack() => {}
        "lapack" => println!(
            "cargo::error=GEP_BACKEND=lapack, but pkg-config finds neither `openblas` nor `lapack` and `blas` \
             (on Debian, install libopenblas-dev)"
        ),
        "" if has_embedded => return,
        "" => println!(
            "cargo::warning=no LAPACK was found and the `embedded` feature is off, so the program must link one itself"
        ),
        other => println!("cargo::error=GEP_BACKEND is `{other}`; use `lapack`, `embedded` or `external`"),
    }
    println!("cargo::rustc-cfg=lapack");
}

/// Emits the link flags of the system's LAPACK, if there is one.
fn link_system_lapack() -> bool {
    if pkg_config::probe_library("openblas").is_ok() {
        println!("cargo::rustc-cfg=openblas");
        return true;
    }
    ["blas", "lapack"].iter().all(|name| pkg_config::probe_library(name).is_ok())
}
