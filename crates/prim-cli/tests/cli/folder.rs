//! A temporary folder of .npy files, which are made and taken apart without the command's library.

use bytemuck::Pod;
use std::process::Command;
use tempfile::TempDir;

pub(crate) struct Folder(pub(crate) TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// The command, in this folder and on the CPU.
    pub(crate) fn prim(&self, arguments: &str) -> Command {
        let mut command = crate::prim(&format!("--device cpu {arguments}"));
        command.current_dir(&self.0);
        command
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Saves a vector.
    pub(crate) fn save<T: Pod>(&self, name: &str, descr: &str, items: &[T]) {
        let (descr, shape) = (format!("'{descr}'"), format!("({},)", items.len()));
        self.save_as(name, [&descr, "False", &shape], items);
    }

    /// Saves items under a header of these Python expressions.
    pub(crate) fn save_as<T: Pod>(&self, name: &str, header: [&str; 3], items: &[T]) {
        let [descr, fortran, shape] = header;
        let text =
            format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        let len = (text.len() as u16).to_le_bytes();
        let parts = [b"\x93NUMPY\x01\x00", &len[..], text.as_bytes(), bytemuck::cast_slice(items)];
        self.write(name, &parts.concat());
    }

    /// The items of a vector that must have this type.
    #[track_caller]
    pub(crate) fn load<T: Pod>(&self, name: &str, descr: &str) -> Vec<T> {
        let (shape, items) = self.load_array(name, descr);
        assert_eq!(shape, [items.len()]);
        items
    }

    /// The shape and the items of an array that must have this type.
    #[track_caller]
    pub(crate) fn load_array<T: Pod>(&self, name: &str, descr: &str) -> (Vec<usize>, Vec<T>) {
        let bytes = self.read(name);
        let (header, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
        let (header, items) = (String::from_utf8_lossy(header), bytemuck::pod_collect_to_vec(data));
        assert!(header.contains(&format!("'{descr}'")), "{header}");
        let shape = header.split(['(', ')']).nth(1).unwrap().split(',');
        (shape.filter_map(|len| len.trim().parse().ok()).collect(), items)
    }
}
