"""`mb init`: start a bank, or adopt one."""
