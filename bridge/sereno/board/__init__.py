"""One card: reading it, writing it and changing its phase. Also profiles and contracts."""
