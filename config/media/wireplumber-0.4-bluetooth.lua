-- For WirePlumber 0.4: copy to /etc/wireplumber/bluetooth.lua.d/60-amasker-vehicle.lua.

-- There is no session, and Bluetooth would otherwise wait for somebody to log in.
bluez_monitor.properties["with-logind"] = false
bluez_monitor.properties["bluez5.headset-roles"] = "[ hfp_hf ]"

-- A call goes to the service or nowhere, and never to the default devices, where everybody would hear it.
for side, target in pairs({ source = "cabin-far-end", sink = "cabin-uplink" }) do
  table.insert(bluez_monitor.rules, {
    matches = { {
      { "factory.name", "equals", "api.bluez5.sco." .. side },
      { "api.bluez5.profile", "equals", "headset-audio-gateway" },
    } },
    apply_properties = { ["target.object"] = target, ["node.dont-reconnect"] = true },
  })
end
