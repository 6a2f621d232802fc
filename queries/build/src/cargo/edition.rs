//! The edition of the package that a loose file belongs to.

use std::path::Path;
use veq_db::paths::{locate, real_path};
use veq_db::settings::PackageEdition;
use veq_items::diff::manifest::Manifests;

/// That of the nearest manifest above the file, if it is a package's.
pub fn package_edition(file: &Path) -> Option<PackageEdition> {
    let real = real_path(file).ok()?;
    // cargo looks no higher than such a folder, and a copy of a revision is in one.
    let folders = real.ancestors().skip(1);
    let folders = folders.take_while(|it| !it.ends_with("target/package"));
    let mut places = folders.map(|it| it.join("Cargo.toml"));
    let manifest = places.find(|place| place.is_file())?;
    let mut read = |file: &Path| veq_db::read(&locate(&manifest, file)).ok();
    let manifests = Manifests::read(&mut read, manifest.parent());
    if !manifests.is_package() {
        return None;
    }
    Some(PackageEdition {
        edition: manifests.edition().into(),
        manifest,
    })
}
