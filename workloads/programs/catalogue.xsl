<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="html"/>
  <xsl:key name="shelf" match="book" use="@shelf"/>

  <xsl:template match="catalogue">
    <html><body>
      <xsl:for-each select="book[generate-id() = generate-id(key('shelf', @shelf)[1])]">
        <xsl:sort select="@shelf" data-type="number"/>
        <h1>Shelf <xsl:value-of select="@shelf"/>, worth
          <xsl:value-of select="format-number(sum(key('shelf', @shelf)/@price), '#,##0.00')"/></h1>
        <xsl:apply-templates select="key('shelf', @shelf)"><xsl:sort select="title"/></xsl:apply-templates>
      </xsl:for-each>
      <ul>
        <xsl:for-each select="//term">
          <xsl:sort select="."/>
          <li><a href="#{generate-id()}"><xsl:value-of select="concat(., ' in ', ancestor::book/title)"/></a></li>
        </xsl:for-each>
      </ul>
    </body></html>
  </xsl:template>

  <xsl:template match="book">
    <h2><xsl:number value="position()" format="I. "/><xsl:value-of select="title"/></h2>
    <xsl:apply-templates select="p"/>
  </xsl:template>

  <xsl:template match="p"><p><xsl:apply-templates/></p></xsl:template>
  <xsl:template match="term"><em id="{generate-id()}"><xsl:apply-templates/></em></xsl:template>
</xsl:stylesheet>
