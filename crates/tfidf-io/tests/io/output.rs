use std::io::{Read, Write};

use tfidf_io::{AtomicFile, MatrixWriter};

use super::*;

#[test]
fn an_export_is_scipys_csr_with_its_labels() {
    let directory = TempDir::new().unwrap();
    let mut writer = MatrixWriter::create(directory.path()).unwrap();
    for term in ["a", "\"b\"", "é"] {
        writer.add_term(term).unwrap();
    }
    writer.add_row("empty", []).unwrap();
    writer.add_row("full", [(0, 0.5), (2, -2.0)]).unwrap();
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
    writer.finish().unwrap();

    let open = |name| fs::File::open(directory.path().join(name)).unwrap();
    let strings = |name| serde_json::from_reader::<_, Vec<String>>(open(name)).unwrap();
    assert_eq!(strings("terms.json"), ["a", "\"b\"", "é"]);
    assert_eq!(strings("ids.json"), ["empty", "full"]);

    let mut npz = zip::ZipArchive::new(open("matrix.npz")).unwrap();
    for (name, dtype, shape, content) in [
        ("format.npy", "|S3", "()", b"csr".to_vec()),
        ("shape.npy", "<i8", "(2,)", [2, 3].map(i64::to_le_bytes).concat()),
        ("indptr.npy", "<i8", "(3,)", [0, 0, 2].map(i64::to_le_bytes).concat()),
        ("indices.npy", "<i4", "(2,)", [0, 2].map(i32::to_le_bytes).concat()),
        ("data.npy", "<f4", "(2,)", [0.5, -2.0].map(f32::to_le_bytes).concat()),
    ] {
        let mut array = Vec::new();
        npz.by_name(name).unwrap().read_to_end(&mut array).unwrap();
        let (header, rest) = array[10..].split_at(u16::from_le_bytes([array[8], array[9]]).into());
        let expected =
            format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}, }}");
        assert_eq!((header.trim_ascii_end(), rest), (expected.as_bytes(), &*content));
    }
}

#[test]
fn an_atomic_file_replaces_the_old_one_only_on_commit() {
    let (directory, path) = save_file("out", "old");
    for (should_commit, expected) in [(false, "old"), (true, "new")] {
        let mut file = AtomicFile::create(&path).unwrap();
        file.write_all(b"new").unwrap();
        file.sync().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        if should_commit {
            file.commit().unwrap()
        } else {
            drop(file)
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), expected);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn an_atomic_file_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (directory, target) = save_file("target", "old");
    let link = directory.path().join("link");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&target, &link).unwrap();
    AtomicFile::create(&link).unwrap().commit().unwrap();
    let metadata = fs::metadata(&target).unwrap();
    assert_eq!(
        (link.is_symlink(), metadata.len(), metadata.permissions().mode() & 0o777),
        (true, 0, 0o600)
    );
}
