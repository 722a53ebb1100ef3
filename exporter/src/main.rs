fn main() -> std::process::ExitCode {
    zk_exporter::cli::main()
}
