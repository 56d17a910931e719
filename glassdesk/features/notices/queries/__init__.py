"""These queries store the channels of groups, and the deliveries to them and to mailboxes."""
