//! Parser for big-endian binary formats. Every read returns `None` at the end of the input and
//! never panics.

use bstr::ByteSlice;

use super::object::{HashKind, ObjectId};

/// The unread remainder of the input.
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn read_bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn read_array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.read_bytes(N)?.try_into().ok()
    }

    /// Returns the bytes before the next `delimiter` and consumes the delimiter.
    pub fn read_until(&mut self, delimiter: u8) -> Option<&'a [u8]> {
        let length = self.0.find_byte(delimiter)?;
        Some(&self.read_bytes(length + 1)?[..length])
    }

    pub fn read_u8(&mut self) -> Option<u8> {
        self.read_array().map(u8::from_be_bytes)
    }

    pub fn read_u16(&mut self) -> Option<u16> {
        self.read_array().map(u16::from_be_bytes)
    }

    pub fn read_u32(&mut self) -> Option<u32> {
        self.read_array().map(u32::from_be_bytes)
    }

    pub fn read_u64(&mut self) -> Option<u64> {
        self.read_array().map(u64::from_be_bytes)
    }

    pub fn read_object_id(&mut self, format: HashKind) -> Option<ObjectId> {
        self.read_bytes(format.len_in_bytes()).map(ObjectId::from_bytes_or_panic)
    }
}
