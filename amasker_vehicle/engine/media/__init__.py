"""The infotainment system's sound: music, prompts, calls and uplinks. `media.Media` joins the parts."""
