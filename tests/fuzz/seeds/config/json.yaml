{"zones": {"a.test": {"nameservers": ["ns.b.test"]}}, "nsid": "\u0041"}
