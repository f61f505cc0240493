//! The CPU engine as a plugin. It is a crate apart so that programs which link the engine in do
//! not export hipDNN's symbols.

dnn_plugin::export_engine!(dnn_engine_cpu::CpuEngine);
