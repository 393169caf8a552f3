# SPDX-License-Identifier: GPL-2.0-only
# Installs the command, the libraries and their manuals.

pages := $(patsubst %.scd,build/%,$(wildcard man/*.scd))
share = $(DESTDIR)$(PREFIX)/share

.PHONY: manuals
manuals: $(pages)

build/man/%: man/%.scd man/make-page build/ktrace $(headers) $(wildcard tools/examples/*.c)
	@mkdir -p $(@D)
	man/make-page build/ktrace $< >$@

install-tools: tools manuals build/$(SYMBOLS_SONAME)
	install -Dm755 -t '$(DESTDIR)$(PREFIX)/bin' build/ktrace
	install -Dm644 -t '$(DESTDIR)$(LIBDIR)' build/libktrace.a build/$(SONAME) build/$(SYMBOLS_SONAME)
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libktrace.so'
	ln -sf $(SYMBOLS_SONAME) '$(DESTDIR)$(LIBDIR)/libktrace-symbols.so'
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/include/ktrace' $(wildcard tools/lib*/lib*.h)
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/include/ktrace/uapi' uapi/*.h
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	for file in $(wildcard tools/lib*/*.pc.in); do \
		sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' $$file \
			>'$(DESTDIR)$(LIBDIR)/pkgconfig/'$$(basename $$file .in) || exit; \
	done
	for page in $(pages); do install -Dm644 -t '$(share)/man/man'$${page##*.} $$page || exit; done
	install -Dm644 tools/cli/completion.bash '$(share)/bash-completion/completions/ktrace'
	install -Dm644 -t '$(share)/doc/ktrace' docs/*.md
	cp -r tools/examples '$(share)/doc/ktrace/'

# What DKMS needs to build the module, and no more.
.PHONY: install-dkms
install-dkms:
	find dkms.conf Kbuild kmod uapi -type f ! -name '*.o' ! -name '.*' ! -name features.h \
		-exec install -Dm644 {} '$(DESTDIR)/usr/src/ktrace-$(VERSION)/{}' ';'
	chmod +x '$(DESTDIR)/usr/src/ktrace-$(VERSION)/kmod/compat/probe-features'
