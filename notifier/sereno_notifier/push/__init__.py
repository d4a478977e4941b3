"""What is sent to the phone, when, and how."""
