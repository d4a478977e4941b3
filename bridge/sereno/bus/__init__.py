"""MQTT: the topics, the client and the private broker."""
