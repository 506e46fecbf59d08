"""What filterd takes from the machine: its folders, config, plugins, secrets and the network."""
