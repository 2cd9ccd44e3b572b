//! Seeded draws, recorded from this crate. A change here changes users' results, and belongs in the changelog.

use gep::prelude::*;
use gep::{Entries, Haar, TridiagonalGoe, Wigner};

use crate::common::*;

#[test]
fn seeds_keep_their_values() {
    let corner = |entries| Wigner::new(200, entries).unwrap().sample(&mut rng(7)).view()[[199, 130]];
    let drawn = [
        goe(3, 7).view()[[2, 2]],
        corner(Entries::Uniform),
        corner(Entries::Laplace),
        corner(Entries::StudentT { freedom: 5.0 }),
        Haar::new(3).unwrap().sample(&mut rng(7))[[0, 1]],
        TridiagonalGoe::new(5000).unwrap().sample(&mut rng(7)).off_diagonal()[4500],
    ];
    let recorded = [
        -1.4028849958643699,
        -0.07396500450542656,
        -0.2247061623638412,
        -0.025680498047964392,
        -0.8727902950726649,
        0.32002381963608173,
    ];
    all_close(&drawn, &recorded, 1e-15);
}
