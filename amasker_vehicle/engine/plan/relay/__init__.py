"""Plans the relay, or in-car communication (ICC): a talker lifted over the noise at their partners' seats."""
