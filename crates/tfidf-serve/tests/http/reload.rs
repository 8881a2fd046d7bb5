//! Reloading commits, and shutting down.

use std::{fs, path::PathBuf};

use super::*;

fn find_segment(directory: &Path) -> PathBuf {
    let mut files = directory.read_dir().unwrap().map(|file| file.unwrap().path());
    files.find(|file| file.extension() == Some("segment".as_ref())).unwrap()
}

fn replace_file(path: &Path, contents: &[u8]) {
    fs::write(path.with_extension("part"), contents).unwrap();
    fs::rename(path.with_extension("part"), path).unwrap();
}

#[test]
fn each_request_sees_one_whole_commit_and_none_fails() {
    let directory = tempfile::tempdir().unwrap();
    let commit = |number: u32| {
        let ids = [format!("{number}"), format!("{number}-copy")];
        build_index(directory.path(), &ids.each_ref().map(|id| (&**id, "cats", "cat")));
    };
    commit(0);
    let server = start_server(&Index::open(&directory).unwrap(), create_options());
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let (mut client, mut seen, start_time) = (server.connect(), 0, Instant::now());
                while seen < 20 {
                    let ids = client.get("/search?q=cat&snippets&explain").get_ids();
                    let number = ids[0].parse().unwrap();
                    assert_eq!(ids[1], format!("{number}-copy"));
                    assert!(number >= seen && start_time.elapsed() < TIMEOUT);
                    seen = number;
                }
            });
        }
        for number in 1..=20 {
            commit(number);
            wait_until("the commit is swapped in", || {
                server.get_metric("tfidf_swaps_total") == f64::from(number)
            });
        }
    });
    #[cfg(target_os = "linux")]
    wait_until("the old commits are unmapped", || {
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        let mappings =
            maps.lines().filter(|line| line.contains(directory.path().to_str().unwrap()));
        mappings.map(|line| line.ends_with("(deleted)")).eq([false; 2])
    });
}

#[test]
fn a_damaged_index_is_refused_at_the_start() {
    let (_, directory) = build_sample();
    let file = find_segment(directory.path());
    let mut bytes = fs::read(&file).unwrap();
    bytes[0] ^= 1;
    replace_file(&file, &bytes);
    let result =
        Index::open(&directory).map_err(Into::into).and_then(|i| Server::bind(i, create_options()));
    assert!(result.err().unwrap().to_string().contains(".segment is damaged"));
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_to_an_intact_index_and_not_to_a_damaged_one() {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    let retarget_link = |name: &str| {
        std::os::unix::fs::symlink(name, path("next")).unwrap();
        fs::rename(path("next"), path("live")).unwrap();
    };
    // With this much text, a segment has chunks that opening it does not read.
    let words: String = (0..50_000).map(|n| format!("w{n} ")).collect();
    for name in ["first", "second", "flipped"] {
        build_index(&path(name), &[(name, "cats", "cat"), ("filler", "", &words)]);
    }
    let (file, intact) =
        (find_segment(&path("flipped")), fs::read(find_segment(&path("flipped"))).unwrap());
    let mut flipped = intact.clone();
    flipped[intact.len() / 3] ^= 1;
    replace_file(&file, &flipped);
    Index::open(path("flipped")).unwrap();

    retarget_link("first");
    let server = start_server(&Index::open(path("live")).unwrap(), create_options());
    let get_served_id = || server.get("/search?q=cat").get_ids().remove(0);
    let is_stale = || server.get("/health").parse_json()["stale"] == true;
    assert_eq!(get_served_id(), "first");
    retarget_link("second");
    wait_until("the link is followed", || get_served_id() == "second");

    for bad in ["nowhere", "flipped"] {
        retarget_link("second");
        wait_until("the server is current", || !is_stale());
        retarget_link(bad);
        wait_until("the damage is seen", is_stale);
        assert_eq!((&*get_served_id(), server.get_metric("tfidf_stale")), ("second", 1.0));
    }
    replace_file(&file, &intact);
    wait_until("the repair is picked up", || get_served_id() == "flipped" && !is_stale());
}

#[cfg(unix)]
#[test]
fn a_damaged_commit_is_skipped_for_the_next() {
    let ((index, directory), (_, staging)) = (build_sample(), build_sample());
    let server = start_server(&index, create_options());
    // Commits arrive as a copying job delivers them: new files first, the manifest last.
    let copy_commit = |id: &str, damage: fn(&mut Vec<u8>)| {
        build_index(staging.path(), &[(id, "birds", "bird")]);
        let names = staging.path().read_dir().unwrap().map(|file| file.unwrap().file_name());
        let mut names: Vec<_> = names.collect();
        names.sort_by_key(|name| name == "tfidf.manifest");
        for name in names {
            let mut bytes = fs::read(staging.path().join(&name)).unwrap();
            if name.to_str().unwrap().ends_with(".weights") {
                damage(&mut bytes);
            }
            replace_file(&directory.path().join(name), &bytes);
        }
    };
    copy_commit("emu", |bytes| bytes[0] ^= 1);
    wait_until("the damage is seen", || server.get("/info").parse_json()["stale"] == true);
    assert_eq!(server.get("/search?q=bird").get_ids(), ["bird"]);
    copy_commit("owl", |_| ());
    wait_until("the next commit is served", || server.get("/search?q=bird").get_ids() == ["owl"]);
}

#[cfg(unix)]
#[test]
fn copying_another_index_over_the_served_one_swaps_it_in() {
    let ((index, directory), other) = (build_sample(), tempfile::tempdir().unwrap());
    let text: String = (0..20_000).map(|number| format!("cat w{number} ")).collect();
    build_index(directory.path(), &[("long", "cats", &text)]);
    for _ in 0..2 {
        build_index(other.path(), &[("owl", "birds", "an owl")]);
    }
    let server = start_server(&index, Options { poll_interval: TIMEOUT, ..create_options() });
    let polling_server = start_server(&index, create_options());
    let mut copy = std::process::Command::new("cp");
    assert!(
        copy.arg("-rf")
            .arg(other.path().join("."))
            .arg(directory.path())
            .status()
            .unwrap()
            .success()
    );
    // Rewriting a mapped file would truncate it, and this read would raise SIGBUS.
    assert_eq!(server.get("/get?id=long").parse_json()["text"], text);
    wait_until("the copy is served", || polling_server.get("/search?q=owl").get_ids() == ["owl"]);
}

/// No other test's server listens for signals, so the signal affects only this one.
#[cfg(unix)]
#[test]
fn sigterm_closes_the_port_and_finishes_requests_in_progress() {
    let (index, _directory) = build_sample();
    let server = Server::bind(index, create_options()).unwrap();
    let address = server.address();
    let server =
        TestServer { address, _shutdown_sender: None, thread: thread::spawn(|| server.run()) };
    let (mut idle, mut in_progress) = (server.connect(), server.begin_search());
    assert_eq!(idle.get("/health").status, 200);

    let kill = format!("kill -TERM {}", std::process::id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(idle.0.read(&mut [0]).unwrap(), 0);
    assert!(TcpStream::connect(address).is_err());
    assert!(!server.thread.is_finished());
    assert_eq!(in_progress.send("{}").get_ids(), ["bird"]);
    server.thread.join().unwrap().unwrap();
}
