-- For WirePlumber 0.4: copy to /etc/wireplumber/main.lua.d/60-amasker-vehicle.lua.

-- Both need a user's D-Bus session, and WirePlumber does not start without one while they are on.
alsa_monitor.properties["alsa.reserve"] = false
default_access.properties["enable-flatpak-portal"] = false
