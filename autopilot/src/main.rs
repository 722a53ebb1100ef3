fn main() -> std::process::ExitCode {
    zk_exporter::process::main(zk_autopilot::cli::run)
}
