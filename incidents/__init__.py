"""What is happening: services, incidents, their attempts and analyses."""
