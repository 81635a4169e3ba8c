zones:
  *.a: [::]:53
	b: "c
- 2001:db8::
