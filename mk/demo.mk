.PHONY: demo

demo:
	@tools/install-deps build
	@$(MAKE) -j$$(nproc) all
	@tools/demo
