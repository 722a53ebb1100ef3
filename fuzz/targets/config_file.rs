//! The `--config` file, in any encoding.

#![no_main]

use zk_exporter::discover::config_file::Config;
use zk_fuzz::assert_printable;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match Config::from_bytes(data) {
        Ok(config) => config.ensembles.iter().for_each(|ensemble| {
            assert_printable(ensemble.name.as_str());
            assert!(!ensemble.members.is_empty());
            ensemble.admin.iter().filter_map(|admin| admin.with(None).err()).for_each(|it| assert_printable(&it));
        }),
        Err(problem) => assert_printable(&problem),
    }
});
